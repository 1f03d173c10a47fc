//! PHP: the interpreter, Composer and the frameworks' consoles.

use super::prelude::*;
use crate::classify::inline::{self, Language};
use crate::classify::{manifest, tasks};

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("php", &[
        read("-v|-m|-i $"),
        build("-l"),
        hook("", php),
    ]).options_first().values("-r -d -c -S -t"),
    tool("composer composer.phar", &[
        install("install|i|require|req|update|u|upgrade|remove|reinstall|create-project"),
        install("global require|update|remove"),
        read("show|info|why|depends|licenses|validate"),
        network("outdated|audit|search"),
        build("dump-autoload|dumpautoload"),
        wraps("exec"),
        hook("run|run-script", script),
        hook("", script),
    ]).always(|args, effects| in_folder(args, "-d --working-dir", effects)).values("-d --working-dir"),
    tool("artisan", &[
        other("migrate:status|db:show|db:table|db:monitor"),
        database("migrate|migrate:*|db:seed|db:wipe|model:prune|queue:flush|queue:clear", MIGRATES, "php artisan db:wipe"),
        other("tinker").then(tinker),
        build("test"),
    ]).dry_run("--pretend").values("--execute"),
    tool("sail", &[
        wraps("artisan|composer|php|npm|mysql|psql").then(|args, effects| effects.runs(Nested::words(&args.command.words[1..]))),
        build("test"),
    ]),
    tool("console doctrine doctrine-migrations symfony", &[
        other("--dump-sql !--force"),
        database(".. *migrations:migrate|*migrations:execute|migrate|d:m:m|*:schema:update|*:schema:drop|*:schema:create|*:database:drop|*:fixtures:load", MIGRATES, "bin/console doctrine:database:drop"),
    ]),
    tool("wp", &[
        database("db drop|reset|import|query|clean", MIGRATES, "wp db reset"),
        database("search-replace", MIGRATES, "wp search-replace a b"),
        database("site empty", MIGRATES, "wp site empty"),
        install("plugin|theme install"),
    ]),
    tool("drush", &[
        database("sql-drop|sql:drop|updb|updatedb|si|site-install|site:install", MIGRATES, "drush sql:drop"),
    ]),
    tool("phpunit pest paratest phpstan psalm phpcs phpcbf php-cs-fixer pint rector behat", &[build("")]),
];

fn php(args: &Args, effects: &mut Effects) {
    match (args.value("-r"), args.operand(0)) {
        (Some(program), _) => inline::judge(Language::Php, program, effects),
        (None, Some(_)) => {
            effects.runs_packages = true;
            effects.runs(Nested::words(args.words_from(0)));
        }
        (None, None) => inline::judge_input(Language::Php, &args.command.input, effects),
    }
}

fn script(args: &Args, effects: &mut Effects) {
    match args.operand(0) {
        Some(name) => tasks::run_or_judge(
            &tasks::manifests(args, manifest::COMPOSER, effects),
            name,
            args.after_separator(),
            effects,
        ),
        None => effects.is(Category::Unknown),
    }
}

fn tinker(args: &Args, effects: &mut Effects) {
    for program in args.values("--execute") {
        inline::judge(Language::Php, program, effects);
        if ["truncate(", "delete(", "update(", "::drop"].iter().any(|call| program.text.contains(call)) {
            effects.does(Category::Database, "changes records through the application's models");
        }
    }
}
