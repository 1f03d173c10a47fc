//! Rust, Go, Java, .NET and C, and the task runners that any project may use.

use super::prelude::*;
use crate::classify::{table, tasks};

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("cargo cross", &[
        hook("+*", without_toolchain),
        build("build|b|check|c|test|t|clippy|fmt|doc|bench|nextest|clean|package|fix|llvm-cov|miri|zigbuild"),
        install("install|uninstall|add|remove|rm|update|fetch|binstall|vendor"),
        deploy("publish", PUBLISHES, "cargo publish"),
        deploy("release -x|--execute", PUBLISHES, "cargo release patch -x"),
        deploy("yank", "withdraws a published package", "cargo yank --version 1.0.0"),
        deploy("owner -a|-r|--add|--remove", "changes a published package", "cargo owner --remove dev"),
        build("tree|metadata"),
        read("pkgid|locate-project"),
        read("-V $"),
        network("search|info|audit|outdated"),
        hook("sqlx|tauri|shuttle", |args, effects| effects.runs(Nested::words(&args.command.words[1..]))),
        other("watch").then(|args, effects| args.values("-s --shell").for_each(|line| effects.runs(Nested::script(line.clone())))),
        deploy("workspaces|ws|lambda publish|deploy", PUBLISHES, "cargo lambda deploy"),
        hook("make|xtask", tasks::each_by_name),
    ]).values("-p -C -Z -j -s --package --manifest-path --features --target --config --bin --shell --token --registry"),
    tool("rustup", &[
        wraps("run").wrapping_after(1),
        read("show|which"),
        read("* list"),
        install("install|update"),
        install("* add|install|remove|uninstall"),
    ]),
    tool("rustc", &[
        read("-V|--print $"),
        build(""),
    ]).values("--print"),
    tool("go", &[
        build("build|test|vet|fmt|generate|clean|fix"),
        install("get|install"),
        install("mod download|tidy|vendor"),
        other("run|tool").wrapping_after(0).then(go_run),
        other("env -w|-u"),
        read("env|list|doc"),
        read("mod graph|why|verify"),
    ]).single_dash().values("-C -o -run -tags -ldflags -exec").runs("-exec").always(|args, effects| in_folder(args, "-C", effects)),
    tool("gofmt goimports gofumpt", &[
        build("-w").then(writes_operands),
        build(""),
    ]).single_dash(),
    tool("wails tauri", &[
        build("build|generate"),
        install("add"),
    ]),
    tool("mvn mvnw", &[
        deploy(".. deploy|deploy:*|release:perform|release:prepare|jib:build", PUBLISHES, "mvn clean deploy"),
        database(".. flyway:migrate|flyway:clean|flyway:undo|liquibase:update|liquibase:rollback|liquibase:dropAll", MIGRATES, "mvn flyway:clean"),
        other(".. *:run|exec:*"),
        read("-v $"),
        build(""),
    ]).single_dash().values("-pl -f -P -s -T -rf"),
    tool("gradle gradlew", &[
        hook("", |args, effects| tasks::each(args, effects, gradle_task)),
    ]).dry_run("-m").attached("-P -D").values("-p -x -b --args --project-dir --exclude-task --tests"),
    tool("java", &[other("").then(|args, effects| script_arguments(args, 0, effects))]).values("-cp -classpath").single_dash().options_first(),
    tool("dotnet", &[
        deploy("nuget push", PUBLISHES, "dotnet nuget push a.nupkg"),
        teardown("nuget delete", "withdraws a published package", "dotnet nuget delete Shop 1.0.0"),
        database("ef database update|drop", MIGRATES, "dotnet ef database drop"),
        build("build|test|clean|format|pack|publish"),
        install("restore|add|remove"),
        install("tool|workload install|restore|update"),
        read("--info|--list-sdks|--list-runtimes $"),
    ]),
    tool("nuget", &[
        deploy("push", PUBLISHES, "nuget push a.nupkg"),
        install("install|restore"),
    ]),
    tool("mix", &[
        database("ecto.migrate|ecto.rollback|ecto.drop|ecto.reset|ecto.setup", MIGRATES, "mix ecto.reset"),
        deploy("hex.publish", PUBLISHES, "mix hex.publish"),
        install("deps.get|deps.update"),
        build("compile|test|format|credo"),
    ]),
    tool("swift zig dart flutter bazel bazelisk cabal stack meson", &[
        build("build|test|analyze|format|fmt|compile|setup|clean"),
        install("pub get|add|upgrade"),
        deploy("pub publish", PUBLISHES, "dart pub publish"),
    ]),
    tool("cc gcc g++ c++ clang clang++ javac kotlinc rustfmt cmake ctest ninja xcodebuild clang-format clang-tidy golangci-lint
          staticcheck shellcheck shfmt hadolint actionlint yamllint tflint protoc", &[build("")]).no_options(),
    tool("make gmake", &[
        other("-n|--dry-run|--just-print|-q"),
        build("release $"),
        install("install $"),
        hook("", tasks::each_by_name),
    ])
        .values("-C -f -I -o -W --directory --file"),
    tool("just task mage sbt ant", &[
        read("-l|--list|--summary"),
        hook("", tasks::each_by_name),
    ]).dry_run("-n --dry").values("-f -d -t"),
];

/// `:app:publish` is the task `publish` of one project.
fn gradle_task(path: &str, effects: &mut Effects) {
    match path.rsplit(':').next().unwrap_or(path) {
        name if name.ends_with("ToMavenLocal") => effects.is(Category::Build),
        _ if effects.dry_run => effects.is(Category::Unknown),
        "flywayMigrate" | "flywayClean" | "liquibaseUpdate" => effects.does(Category::Database, MIGRATES),
        name if name.starts_with("publish") || matches!(name, "jib" | "uploadArchives") => {
            effects.does(Category::Deploy, PUBLISHES);
        }
        name => tasks::by_name(name, effects),
    }
}

/// `cargo +nightly build` is `cargo build`.
fn without_toolchain(args: &Args, effects: &mut Effects) {
    let words = &args.command.words;
    effects.runs(Nested::words([&words[..1], words.get(2..).unwrap_or_default()].concat()));
}

/// `go run example.com/tool/cmd/name@version` runs the program `name`.
fn go_run(args: &Args, effects: &mut Effects) {
    let name = args.text(0).split('@').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    if !args.text(0).starts_with('.') && table::find(name).is_some() {
        effects.runs(Nested::words([&[Word::literal(name)], args.words_from(1)].concat()));
    } else {
        script_arguments(args, 0, effects);
    }
}
