//! Ruby: the interpreter, Bundler, Rake and Rails.

use super::prelude::*;
use super::text::one_liner;
use crate::classify::inline::{self, Language};
use crate::classify::tasks;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("ruby jruby", &[
        read("-v $"),
        build("-c"),
        hook("", ruby),
    ]).options_first().values("-e -r -I -C").attached("-i -F -W"),
    tool("gem", &[
        install("install|uninstall|update"),
        deploy("push", PUBLISHES, "gem push a.gem"),
        teardown("yank", "withdraws a published package", "gem yank shop -v 1.0.0"),
        deploy("owner -a|-r|--add|--remove", "changes a published package", "gem owner shop --remove dev"),
        build("build"),
        read("list|env|which"),
    ]),
    tool("bundle bundler", &[
        wraps("exec"),
        read("list|show|info|check"),
        read("-v $"),
        network("outdated"),
        install("install|update|add|remove"),
        install("$"),
    ]),
    tool("rails rake", &[
        read("-T|--tasks|-v"),
        other("generate|g|destroy|d|new|server|s|console|c|routes"),
        hook("runner|r", |args, effects| args.operands().take(1).for_each(|program| runner(program, effects))),
        hook("", rake_tasks),
    ]).values("-e -f --environment"),
    tool("rspec rubocop standardrb cucumber brakeman srb", &[build("")]),
    tool("cap mina kamal", &[
        deploy(".. deploy|deploy:rollback|redeploy|rollback|setup", "deploys the application", "cap production deploy"),
        teardown("remove", "removes the application from its servers", "kamal remove"),
    ]),
    tool("pod", &[
        install("install|update"),
        deploy("trunk push", PUBLISHES, "pod trunk push"),
    ]),
];

fn ruby(args: &Args, effects: &mut Effects) {
    if !args.has("-e") && ["rails", "rake"].iter().any(|name| args.text(0).ends_with(name)) {
        return effects.runs(Nested::words(args.words_from(0)));
    }
    one_liner(Language::Ruby, "-e", args, effects);
}

fn rake_tasks(args: &Args, effects: &mut Effects) {
    tasks::each(args, effects, |name, effects| match name {
        "db:migrate:status" | "db:version" | "db:schema:dump" | "db:test:prepare" => effects.is(Category::Unknown),
        _ if name.starts_with("db:") => effects.does(Category::Database, MIGRATES),
        _ => tasks::by_name(name, effects),
    });
}

fn runner(program: &Word, effects: &mut Effects) {
    inline::judge(Language::Ruby, program, effects);
    if [".delete_all", ".destroy_all", ".update_all"].iter().any(|call| program.text.contains(call)) {
        effects.does(Category::Database, "changes many records at once");
    }
}
