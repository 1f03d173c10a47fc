//! Hosting platforms.

use super::databases::runs_sql;
use super::prelude::*;

const DEPLOYS: &str = "deploys the application";
const CHANGES: &str = "changes a live application";
const DELETES: &str = "deletes a live application or its data";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("vercel vc", &[
        teardown("remove|rm", DELETES, "vercel remove shop"),
        teardown("* rm|remove", DELETES, "vercel env rm KEY"),
        deploy("env|domains|alias|dns add|set|update", CHANGES, "vercel env add KEY"),
        build("build"),
        other("dev|init|link"),
        network("env pull").then(|args, effects| effects.overwrites(args.operand(0).unwrap_or(&Word::literal(".env.local")))),
        network("ls|list|logs|inspect|whoami|pull|login|logout|env|domains|alias|dns|teams|project|projects|switch"),
        network("* ls|list|inspect"),
        read("-v $"),
        deploy("", DEPLOYS, "vercel --prod"),
    ]).values("-t -S -A -e --token --scope --cwd"),
    tool("netlify ntl", &[
        deploy("deploy", DEPLOYS, "netlify deploy"),
        teardown("*:delete", DELETES, "netlify sites:delete"),
        deploy("env:set|env:unset|env:import", CHANGES, "netlify env:set KEY a"),
        build("build"),
        other("dev"),
        network(""),
    ]),
    tool("fly flyctl", &[
        deploy("deploy|launch", DEPLOYS, "fly deploy"),
        teardown(".. destroy|delete|rm|remove", DELETES, "fly volumes destroy vol_1"),
        network("ssh console").then(|args, effects| args.values("-C --command").for_each(|line| effects.runs(remote(args, Nested::script(line.clone()))))),
        network("* list|show|status"),
        deploy("scale|secrets", CHANGES, "fly scale count 0"),
        deploy(".. restart|create|update|stop|kill|suspend|detach", CHANGES, "fly machine stop 1"),
        network(""),
    ]).dry_run("--build-only").values("-a -c -C --app --config --command"),
    tool("firebase firebase-tools", &[
        deploy("deploy|hosting:channel:deploy|hosting:clone", DEPLOYS, "firebase deploy"),
        database("firestore:delete|database:remove|database:set|database:update|database:push", "changes a live database", "firebase firestore:delete /orders"),
        teardown("*:delete|*:disable", DELETES, "firebase hosting:disable"),
        other("emulators:*|init|serve"),
        network(""),
    ]).values("-P --project --only"),
    tool("heroku", &[
        database("pg:reset|pg:push|pg:copy|pg:backups:restore", "replaces a live database", "heroku pg:reset"),
        network("pg:psql|psql").then(|args, effects| runs_sql(args, args.values("-c --command").collect(), effects)),
        teardown("destroy|*:destroy|*:delete", DELETES, "heroku apps:destroy shop"),
        network("run|run:detached").wrapping_after(0).then(|args, effects| effects.runs(remote(args, Nested::script(Word::joined(args.words_from(0)))))),
        deploy("container:push|container:release|*:promote|rollback|*:rollback|config:set|config:unset|ps:scale|ps:stop|ps:kill|scale|*:remove|*:detach|*:restart|restart|maintenance:on|addons:create", CHANGES, "heroku config:set KEY=a"),
        network(""),
    ]).values("-a -r -c --app --remote --command"),
    tool("wrangler", &[
        deploy("deploy|publish|rollback", DEPLOYS, "wrangler deploy"),
        deploy("pages|versions|triggers deploy|publish|upload", DEPLOYS, "wrangler pages deploy dist"),
        database("d1 migrations apply", MIGRATES, "wrangler d1 migrations apply shop"),
        database("d1 execute --file", "runs a file of SQL", "wrangler d1 execute shop --file a.sql"),
        network("d1 execute").then(|args, effects| runs_sql(args, args.values("--command").collect(), effects)),
        teardown(".. delete", DELETES, "wrangler r2 bucket delete assets"),
        deploy(".. put|bulk|create", CHANGES, "wrangler secret put KEY"),
        other("dev|init|types"),
        network(""),
    ]).values("-e -c --env --config --command --file"),
    tool("supabase", &[
        database("db push|reset", MIGRATES, "supabase db push"),
        database("migration up|down|repair", MIGRATES, "supabase migration up"),
        deploy("functions deploy", DEPLOYS, "supabase functions deploy"),
        deploy("secrets set|unset", CHANGES, "supabase secrets set KEY=a"),
        teardown("* delete", DELETES, "supabase projects delete shop"),
        destructive("stop --no-backup", "deletes the local database's data", "supabase stop --no-backup"),
    ]),
    tool("railway", &[
        deploy("up|deploy|redeploy", DEPLOYS, "railway up"),
        teardown("down|delete", DELETES, "railway down"),
        other("run").wrapping_after(0),
        network(""),
    ]).values("-s -e --service --environment"),
    tool("modal dep vapor amplify eb copilot eas convex render dokku shuttle cf deployctl", &[
        teardown(".. delete|terminate|destroy", DELETES, "eb terminate shop"),
        deploy(".. deploy|push|publish|submit|update", DEPLOYS, "eas submit"),
    ]),
    tool("surge gh-pages", &[
        teardown("teardown", DELETES, "surge teardown shop.example"),
        network("list|whoami"),
        deploy("", "publishes the site", "gh-pages -d dist"),
    ]),
    tool("stripe", &[
        deploy(".. create|update|cancel|post|confirm|capture --live", "changes a live payment account", "stripe refunds create --live"),
    ]),
    tool("pm2", &[
        deploy("deploy", DEPLOYS, "pm2 deploy production"),
        other("delete"),
        read("ls|list|status|logs|show"),
    ]),
];

fn remote(args: &Args, nested: Nested) -> Nested {
    let application = args.value("-a --app").map_or("", |name| &name.text);
    Nested { host: Some(format!("{} {application}", args.program)), ..nested }
}
