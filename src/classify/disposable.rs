//! Targets that are plainly there to be thrown away, on which a harmful command does no harm.

use std::path::{Path, PathBuf};

use super::effects::Effects;
use super::http::is_loopback;
use super::{Categories, Category, Finding, program_name, table};
use crate::files::{Spot, read_text};
use crate::shell::{Command, Word};
use crate::workspace::git;

const CLUSTER_TOOLS: &[&str] = &["kubectl", "oc", "k", "helm", "helmfile", "skaffold", "tilt", "flux", "istioctl"];
const LOCAL_CONTEXTS: &[&str] = &["minikube", "docker-desktop", "rancher-desktop", "orbstack", "colima"];
/// After more commands than this, the context is not worked out.
const MAX_SEARCHED: usize = 256;
const MAX_KUBECONFIG_BYTES: u64 = 1 << 20;
const ENDPOINT_OPTIONS: &[&str] = &["--endpoint-url", "--endpoint", "--registry", "--repository-url", "--api-url"];
/// Programs that only ever act on a cluster or a cloud that they simulate on this machine.
const SIMULATORS: &[&str] = &["kind", "k3d", "minikube", "kwokctl", "ctlptl", "awslocal", "localstack"];
/// Programs, with the variables and options by which they choose an environment or a database. No other is spared.
#[rustfmt::skip]
const CHOOSERS: &[(&str, &[&str])] = &[
    ("rails", &["RAILS_ENV", "RACK_ENV", "-e", "--environment", "DATABASE_URL"]),
    ("rake", &["RAILS_ENV", "RACK_ENV", "DATABASE_URL"]),
    ("mix", &["MIX_ENV", "DATABASE_URL"]),
    ("artisan console symfony", &["APP_ENV", "--env", "-e", "DATABASE_URL"]),
    ("knex sequelize sequelize-cli db-migrate", &["NODE_ENV", "--env", "-e", "DATABASE_URL", "--url"]),
    ("ace npm pnpm yarn bun", &["NODE_ENV", "DATABASE_URL"]),
    ("phinx", &["-e", "--environment"]),
    ("flask", &["FLASK_ENV", "DATABASE_URL"]),
    ("manage.py django-admin", &["DJANGO_SETTINGS_MODULE", "--settings", "DATABASE_URL"]),
    ("prisma drizzle-kit dbmate node-pg-migrate alembic", &["DATABASE_URL", "--url"]),
    ("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm", &["DATABASE_URL"]),
    ("sqlx diesel sea-orm-cli", &["DATABASE_URL", "--database-url"]),
    ("migrate flyway liquibase atlas", &["-database", "-url", "--url"]),
];
const ADDRESSES: &[&str] = &["DATABASE_URL", "--url", "-url", "--database-url", "-database"];
/// Options with which a call names its own connection, whatever its environment says.
#[rustfmt::skip]
const CONNECTIONS: &[&str] = &[
    "-h", "--host", "-u", "-D", "--database", "--connection", "--conn", "--em", "--config", "--knexfile", "-r", "--repo",
    "--url", "--database-url", "--db-url", "--linked", "--remote",
];
/// git's subcommands that lose nothing which a linked work tree shares with its repository.
const WORK_TREE_VERBS: &[&str] = &["reset", "checkout", "switch", "restore", "clean", "rm"];

/// Whether `name` is that of a database for tests: `test`, `shop_test` or `test_shop`.
pub fn is_test_name(name: &str) -> bool {
    let name = name.trim_matches(['"', '`']).to_ascii_lowercase();
    let last = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_').rsplit(['_', '-', '.']).next();
    matches!(last, Some("test" | "tests" | "testing" | "testdb")) || name.starts_with("test_")
}

/// The database that `address`, a name or a URL, ends with.
pub fn database_in(address: &str) -> &str {
    let named = address.split([' ', ';']).find_map(|field| field.strip_prefix("dbname="));
    let path = named.unwrap_or(address).split('?').next().unwrap_or_default();
    // A host's name says nothing of the database on it.
    let name = path.rsplit("://").next().unwrap_or_default();
    let name = if path.contains("://") && !name.contains('/') { "" } else { name };
    let name = name.rsplit(['/', ':']).next().unwrap_or_default();
    [".db", ".sqlite", ".sqlite3"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Takes the harm out of `effects` if all that `command` acts on is disposable.
pub fn spare(command: &Command, program: &str, effects: &mut Effects) {
    if !effects.categories.is_harmful() {
        return;
    }
    let is_only = |category: Category| effects.categories.iter().all(|it| it == category || !it.is_harmful());
    let is_disposable = match program {
        _ if command.is_on_another_machine() => false,
        "git" if is_only(Category::Destructive) => is_in_temp_clone(command, effects),
        "git" => pushes_to_temp(command, effects),
        _ if SIMULATORS.contains(&program) => true,
        "docker-compose" => is_only(Category::Destructive) && is_test_stack(command),
        _ if CLUSTER_TOOLS.contains(&program) => is_local_cluster(command, effects),
        _ => {
            has_loopback_endpoint(command, program)
                || (!effects.categories.has(Category::Deploy)
                    && (effects.categories.has(Category::Database) || command.words.iter().any(is_about_data))
                    && is_for_tests(command, program, effects))
        }
    };
    if is_disposable {
        let harmless = effects.categories.iter().filter(|category| !category.is_harmful());
        effects.categories =
            harmless.map(Categories::only).fold(Categories::only(Category::Unknown), Categories::union);
        effects.why = None;
    }
}

fn is_about_data(word: &Word) -> bool {
    word.text.split([':', '-', '_']).any(|part| matches!(part, "db" | "database" | "schema"))
}

/// The last value given to one of the options `names`, whether or not its program's table knows it.
fn option<'a>(command: &'a Command, names: &[&str]) -> Option<&'a str> {
    command.words.iter().enumerate().rev().find_map(|(at, word)| match word.text.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => command.words.get(at + 1).filter(|_| names.contains(&&*word.text)).map(|value| &*value.text),
    })
}

fn has_loopback_endpoint(command: &Command, program: &str) -> bool {
    let has = |wanted: &str| command.words.iter().any(|word| word.text == wanted);
    let image = || command.words.last().filter(|image| has("push") && image.text.contains('/'));
    let endpoint = option(command, ENDPOINT_OPTIONS).or_else(|| match program {
        "aws" | "cdk" | "sam" => command.variable("AWS_ENDPOINT_URL").map(|url| &*url.text),
        "docker" | "podman" => image().map(|image| &*image.text),
        _ => None,
    });
    endpoint.is_some_and(is_loopback) || (program == "wrangler" && has("--local") && !has("--remote"))
}

/// Whether Compose is given one file or project, and that is for tests.
fn is_test_stack(command: &Command) -> bool {
    let is_stack = |word: &&Word| matches!(word.text.split('=').next(), Some("-f" | "--file"));
    let file = option(command, &["-f", "--file"]).filter(|_| command.words.iter().filter(is_stack).count() == 1);
    let name = option(command, &["-p", "--project-name"]).or(file.and_then(|file| Some(file.rsplit_once('.')?.0)));
    name.is_some_and(is_test_name)
        && command.variable("DOCKER_HOST").is_none()
        && option(command, &["-H", "--host", "--context"]).is_none()
}

fn is_for_tests(command: &Command, program: &str, effects: &Effects) -> bool {
    let Some((_, choosers)) = CHOOSERS.iter().find(|(names, _)| names.split(' ').any(|name| name == program)) else {
        return false;
    };
    let reaches_further = |word: &Word| {
        let name = word.text.split('=').next().unwrap_or_default();
        name.ends_with(":all") || word.may_split || (CONNECTIONS.contains(&name) && !choosers.contains(&name))
    };
    if command.words.iter().any(reaches_further) {
        return false;
    }
    let wrapper = |command: &Command| effects.earlier.get(command.parent?).map(|it| &*it.command);
    let wrappers = || std::iter::successors(wrapper(command), |it| wrapper(it));
    let given = |name: &str| match name.starts_with('-') {
        true => option(command, &[name]),
        // Rake takes a variable as an argument, and `docker exec -e` passes one on.
        false => (command.words.iter().chain(wrappers().filter(|_| command.host.is_some()).flat_map(|it| &it.words)))
            .find_map(|word| word.text.strip_prefix(name)?.strip_prefix('='))
            .or(command.variable(name).map(|value| &*value.text)),
    };
    let is_test = |name: &&str| {
        given(name).map(|value| match ADDRESSES.contains(name) {
            true => is_test_name(database_in(value)),
            false => matches!(value.rsplit('.').next(), Some("test" | "testing")),
        })
    };
    let mut choices = choosers.iter().filter_map(is_test).peekable();
    // `dotenv -e .env.test -- prisma migrate reset`
    let is_test_file = |word: &Word| word.text.ends_with(".env.test") || word.text.ends_with(".env.testing");
    (choices.peek().is_some() || wrappers().any(|wrapper| wrapper.words.iter().any(is_test_file)))
        && choices.all(|is_test| is_test)
}

/// Whether the call may act on something besides its context's cluster: a registry, or a server that it names.
fn may_leave_context(command: &Command) -> bool {
    let leaves = |pair: &[Word]| {
        let (word, is_value) = (&pair[1], pair[0].text.starts_with('-') && !pair[0].text.contains('='));
        let may_be_an_option = word.is_computed() && word.text.starts_with(['$', '`']) && !is_value;
        may_be_an_option
            || word.may_split
            || word.text.starts_with("-s")
            || matches!(&*word.text, "push" | "cm-push" | "bootstrap")
    };
    command.words.windows(2).any(leaves)
        || command.variable("HELM_KUBEAPISERVER").is_some()
        || option(command, &["--server", "--cluster", "--kube-apiserver"]).is_some()
}

fn is_local_cluster(command: &Command, effects: &Effects) -> bool {
    let is_local =
        |name: &str| LOCAL_CONTEXTS.contains(&name) || ["kind-", "k3d-"].iter().any(|start| name.starts_with(start));
    if may_leave_context(command) {
        return false;
    }
    let variable = command.variable("HELM_KUBECONTEXT").filter(|_| program_name(command) == "helm");
    if let Some(context) = option(command, &["--context", "--kube-context"]).or(variable.map(|name| &*name.text)) {
        return is_local(context);
    }
    let wrapper = command.parent.and_then(|at| effects.earlier.get(at));
    if wrapper.is_some_and(|wrapper| program_name(&wrapper.command) == "minikube") {
        return true;
    }
    // The others may name a context in their own files.
    if !matches!(&*program_name(command), "kubectl" | "k" | "helm")
        || command.host.is_some()
        || wrapper.is_some()
        || effects.earlier.len() > MAX_SEARCHED
        || option(command, &["--kubeconfig"]).is_some()
        || command.variable("KUBECONFIG").is_some()
    {
        return false;
    }
    // Any earlier command that does more than read or build may have chosen another context.
    let may_switch = |(_, finding): &(usize, &Finding)| {
        let words = &finding.command.words;
        match &*program_name(&finding.command) {
            "kubectl" | "k" | "helm" => words.iter().any(|word| word.text == "config"),
            "kind" => !words.iter().any(|word| word.text == "load"),
            _ => finding.categories.iter().any(|it| !matches!(it, Category::SafeRead | Category::Build)),
        }
    };
    match effects.earlier.iter().enumerate().rfind(may_switch) {
        Some((at, finding)) => {
            at >= command.relies_from && option(&finding.command, &["use-context"]).is_some_and(is_local)
        }
        None => current_context(effects).is_some_and(|context| is_local(&context)),
    }
}

fn current_context(effects: &Effects) -> Option<String> {
    let named = std::env::var_os("KUBECONFIG").and_then(|files| std::env::split_paths(&files).next());
    let file: PathBuf = named.unwrap_or_else(|| effects.site.places.home.join(".kube/config"));
    let text = (file.is_file() && effects.budget.allows_slow_work())
        .then(|| read_text(&file, MAX_KUBECONFIG_BYTES))?
        .ok()??;
    let context = text.lines().find_map(|line| line.strip_prefix("current-context:"))?;
    Some(context.trim().trim_matches(['"', '\'']).to_owned())
}

fn pushes_to_temp(command: &Command, effects: &Effects) -> bool {
    let args = table::significant_args(command, "git");
    let is_temp = |spot: &Spot| effects.site.places.is_temp(&spot.real(), effects.budget);
    let remote = args
        .operand(1)
        .filter(|remote| args.text(0) == "push" && remote.patterns().iter().all(|it| it.starts_with('/')));
    remote.is_some_and(|remote| remote.spots(&command.folders).iter().all(is_temp))
}

fn is_in_temp_clone(command: &Command, effects: &Effects) -> bool {
    let has = |command: &Command, wanted: &[&str]| command.words.iter().any(|word| wanted.contains(&&*word.text));
    let is_temp = |spot: &Spot| effects.site.places.is_temp(spot, effects.budget);
    let is_own =
        |tree: &Path| is_temp(&Spot::exact(tree)) && (tree.join(".git").is_dir() || has(command, WORK_TREE_VERBS));
    let is_clone = |folder: &Spot| is_temp(folder) && git::work_tree(&folder.base).is_none_or(is_own);
    command.host.is_none()
        && option(command, &["--git-dir", "--work-tree"]).is_none()
        && ["GIT_DIR", "GIT_WORK_TREE"].iter().all(|name| command.variable(name).is_none())
        && !has(command, &["worktree", "-B"])
        && (has(command, WORK_TREE_VERBS) || !effects.recent().any(|earlier| has(&earlier.command, &["worktree"])))
        && effects.folders(command).iter().all(|folder| is_clone(&folder.real()))
}
