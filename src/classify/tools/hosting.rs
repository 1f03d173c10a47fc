//! Hosting platforms.

use super::databases::runs_sql;
use super::prelude::*;

const DEPLOYS: &str = "deploys the application";
const CHANGES: &str = "changes a live application";
const DELETES: &str = "deletes a live application or its data";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("vercel vc", &[
        teardown("remove|rm", DELETES), teardown("* rm|remove", DELETES), deploy("env|domains|alias|dns add|set|update", CHANGES),
        build("build"), other("dev|init|link"),
        network("ls|list|logs|inspect|whoami|pull|login|logout|env|domains|alias|dns|teams|project|projects|switch"),
        network("* ls|list|inspect"), read("-v $"), deploy("", DEPLOYS),
    ]).values("-t -S -A -e --token --scope --cwd"),
    tool("netlify ntl", &[deploy("deploy", DEPLOYS), teardown("*:delete", DELETES), deploy("env:set|env:unset|env:import", CHANGES), build("build"), other("dev"), network("")]),
    tool("fly flyctl", &[
        deploy("deploy|launch", DEPLOYS), teardown(".. destroy|delete", DELETES),
        network("ssh console").then(|args, effects| args.values("-C --command").for_each(|line| effects.runs(remote(args, Nested::script(line.clone()))))),
        network("* list|show|status"), deploy("scale|secrets", CHANGES), deploy(".. restart|create|update|stop", CHANGES), network(""),
    ]).dry_run("--build-only").values("-a -c -C --app --config --command"),
    tool("firebase firebase-tools", &[
        deploy("deploy|hosting:channel:deploy|hosting:clone", DEPLOYS),
        database("firestore:delete|database:remove|database:set|database:update|database:push", "changes a live database"),
        teardown("*:delete|*:disable", DELETES), other("emulators:*|init|serve"), network(""),
    ]).values("-P --project --only"),
    tool("heroku", &[
        database("pg:reset|pg:push|pg:copy|pg:backups:restore", "replaces a live database"),
        network("pg:psql|psql").then(|args, effects| runs_sql(args, args.values("-c --command").collect(), effects)),
        teardown("destroy|*:destroy|*:delete", DELETES),
        network("run|run:detached").wrapping_after(0).then(|args, effects| effects.runs(remote(args, Nested::script(Word::joined(args.words_from(0)))))),
        deploy("container:push|container:release|*:promote|rollback|*:rollback|config:set|config:unset|ps:scale|*:restart|restart|maintenance:on|addons:create", CHANGES),
        network(""),
    ]).values("-a -r -c --app --remote --command"),
    tool("wrangler", &[
        deploy("deploy|publish|rollback", DEPLOYS), deploy("pages|versions|triggers deploy|publish|upload", DEPLOYS),
        database("d1 migrations apply", MIGRATES), database("d1 execute --file", "runs a file of SQL"),
        network("d1 execute").then(|args, effects| runs_sql(args, args.values("--command").collect(), effects)),
        teardown(".. delete", DELETES), deploy(".. put|bulk|create", CHANGES), other("dev|init|types"), network(""),
    ]).values("-e -c --env --config --command --file"),
    tool("supabase", &[
        database("db push|reset", MIGRATES), database("migration up|down|repair", MIGRATES),
        deploy("functions deploy", DEPLOYS), deploy("secrets set|unset", CHANGES), teardown("* delete", DELETES),
        destructive("stop --no-backup", "deletes the local database's data"),
    ]),
    tool("railway", &[deploy("up|deploy|redeploy", DEPLOYS), teardown("down|delete", DELETES), other("run").wrapping_after(0), network("")]).values("-s -e --service --environment"),
    tool("modal dep vapor amplify eb copilot eas convex render dokku shuttle cf deployctl", &[
        teardown(".. delete|terminate|destroy", DELETES), deploy(".. deploy|push|publish|submit|update", DEPLOYS),
    ]),
    tool("surge gh-pages", &[teardown("teardown", DELETES), network("list|whoami"), deploy("", "publishes the site")]),
    tool("pm2", &[deploy("deploy", DEPLOYS), read("ls|list|status|logs|show")]),
];

fn remote(args: &Args, nested: Nested) -> Nested {
    let application = args.value("-a --app").map_or("", |name| &name.text);
    Nested { host: Some(format!("{} {application}", args.program)), ..nested }
}
