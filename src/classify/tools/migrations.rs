//! Migration tools and ORMs.

use super::databases::runs_sql;
use super::prelude::*;
use crate::classify::inline;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("prisma", &[
        database("migrate dev|deploy|reset|resolve", MIGRATES, "prisma migrate reset"),
        database("db push|seed|execute", MIGRATES, "prisma db push"),
        build("generate|validate|format"),
    ]).dry_run("--create-only").values("--schema --name"),
    tool("drizzle-kit", &[
        database("push|push:*|migrate|drop", MIGRATES, "drizzle-kit push"),
        build("generate|generate:*|check"),
    ]).values("--config"),
    tool("knex", &[
        other("migrate:make|migrate:status|migrate:list|migrate:currentVersion|seed:make"),
        database("migrate:*|seed:run", MIGRATES, "knex migrate:latest"),
    ])
        .values("--env --knexfile"),
    tool("sequelize sequelize-cli", &[
        other("db:migrate:status"),
        database("db:*", MIGRATES, "sequelize db:drop"),
    ]).values("--env --config --url"),
    tool("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm", &[
        database("migration:run|migration:revert|migration:up|migration:down|migration:fresh|schema:sync|schema:drop|schema:fresh|seeder:run", MIGRATES, "typeorm schema:drop"),
        hook("query", |args, effects| runs_sql(args, args.operands().collect(), effects)),
    ]).values("-d --dataSource"),
    tool("manage.py django-admin", &[
        database("migrate|flush|loaddata|reset_db", MIGRATES, "django-admin flush"),
        build("test|check"),
        hook("dbshell", |args, effects| runs_sql(args, Vec::new(), effects)),
        other("shell").then(|args, effects| args.values("-c --command").for_each(|program| django_shell(program, effects))),
    ]).dry_run("--plan --check").values("-c --command --settings --database"),
    tool("alembic aerich", &[
        database("upgrade|downgrade|stamp", MIGRATES, "alembic downgrade base"),
    ]).dry_run("--sql").values("-c -n -x --config"),
    tool("flask", &[
        database("db upgrade|downgrade|stamp", MIGRATES, "flask db upgrade"),
    ]).dry_run("--sql").values("-A --app"),
    tool("sqlx diesel sea-orm-cli", &[
        database("migrate|migration run|revert|redo|up|down|fresh|refresh|reset", MIGRATES, "diesel migration redo"),
        database("database|db drop|reset|setup|create", MIGRATES, "sqlx database drop"),
        database("setup", MIGRATES, "diesel setup"),
    ]).values("-D --database-url --source"),
    tool("goose migrate dbmate sql-migrate node-pg-migrate db-migrate migrate-mongo sqitch phinx yoyo", &[
        other(".. create|new|status"),
        database(".. up|up-*|down|down-to|redo|reset|drop|goto|force|migrate|rollback|deploy|revert|apply|seed:run", MIGRATES, "dbmate down"),
    ]).single_dash().values("-dir -path -database -source -url -e"),
    tool("flyway liquibase", &[
        database(".. migrate|clean|undo|repair|baseline|update|rollback|rollback-count|rollbackCount|drop-all|dropAll", MIGRATES, "flyway clean"),
    ]).single_dash(),
    tool("ace payload", &[
        other("*:status|*:create"),
        database("migrate|migrate:*|migration:*|db:*", MIGRATES, "payload migrate:fresh"),
    ]),
    tool("atlas hasura", &[
        database("migrate|schema|seed apply|down|clean|delete", MIGRATES, "atlas schema apply"),
    ]),
    tool("dbt", &[
        database("run|build|seed|snapshot|run-operation", "rebuilds tables in a warehouse", "dbt run"),
        build("compile|test|parse"),
        install("deps"),
    ]),
];

fn django_shell(program: &Word, effects: &mut Effects) {
    inline::judge(inline::Language::Python, program, effects);
    if program.text.contains(".objects") && [".delete(", ".update("].iter().any(|call| program.text.contains(call)) {
        effects.does(Category::Database, "changes many records at once");
    }
}
