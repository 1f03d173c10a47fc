//! The command lines of GitHub and GitLab.

use super::http::{file_in, request};
use super::prelude::*;
use crate::classify::http::{Request, mutations};
use crate::classify::leak;

const CHANGES: &str = "changes a shared repository";
/// How the paths end, or what they hold, whose change ships something or changes who may.
const SHIPPING_ENDS: &[&str] = &["merge", "merges", "releases", "dispatches", "deployments", "transfer", "pipeline"];
const SHIPPING_PARTS: &[&str] = &[
    "/git/refs",
    "/contents/",
    "/secrets/",
    "/variables",
    "/protection",
    "/rulesets",
    "/collaborators/",
    "/releases/",
];
/// Parts of the paths whose answers hold credentials.
const SECRET_PARTS: &[&str] = &["variables", "secure_files", "triggers", "hooks", "integrations", "terraform"];
const SHIPPING_MUTATIONS: &[&str] = &[
    "mergePullRequest",
    "mergeBranch",
    "enablePullRequestAutoMerge",
    "createCommitOnBranch",
    "updateRef",
    "archiveRepository",
];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("gh glab", &[
        teardown("repo|release|gist|issue|secret|variable|codespace|project|ssh-key|gpg-key delete|delete-asset|remove|rm", "deletes something on the forge for good", "gh repo delete a/b"),
        teardown("pr|mr close -d|--delete-branch", "deletes the branch of a request that is not merged", "gh pr close 3 --delete-branch"),
        deploy("release create|new|upload|edit", "publishes a release", "gh release new v1"),
        deploy("pr|mr merge|accept", "merges into a shared branch", "glab mr merge 3"),
        deploy("workflow run", "starts a workflow, which may deploy", "gh workflow run deploy.yml"),
        deploy("secret|variable set", "changes the settings that workflows run with", "gh secret set KEY"),
        deploy("repo archive|rename|transfer|sync", CHANGES, "gh repo archive a/b"),
        deploy("repo edit --visibility|--default-branch", CHANGES, "gh repo edit --visibility public"),
        deploy("repo create|new --push", "publishes commits to a remote", "gh repo create shop --push"),
        network("api").then(api),
        network("gist create|new").then(gist),
        install("extension|extensions|ext install"),
        network("pr|mr|issue|repo|release|run|workflow|gist|label|ruleset|project|cache|ci view|list|ls|status|diff|checks").then(views),
        network("search|status").then(views),
        network("auth status").then(views),
        network(""),
    ]).values("-R -X -H -f -F -t -b -q -B -l -a -n -L --repo --method --header --field --raw-field --title --body --body-file --jq \
               --input --json --notes --label --base --search --hostname").reads("--body-file"),
    tool("semantic-release release-it np goreleaser", &[
        other("--snapshot|--preview"),
        build("build|check"),
        deploy("", "publishes a release", "semantic-release"),
    ]).dry_run("-d"),
    tool("changeset changesets vsce ovsx jsr", &[
        deploy("publish", PUBLISHES, "vsce publish"),
        build("package"),
    ]),
];

/// A view only fetches, unless it opens a browser, shows the token or names a host of its own.
fn views(args: &Args, effects: &mut Effects) {
    let names_a_host = |word: &Word| {
        let place = word.text.trim_start_matches("https://").split_once('/').map_or("", |(first, _)| first);
        place.contains(['.', ':']) && !matches!(place, "github.com" | "gitlab.com")
    };
    // An option before the subcommand may take the word `view` for its value.
    let words: Vec<&str> = args.command.words.iter().skip(1).map(|word| &*word.text).collect();
    let is_plain = match words[..] {
        ["-R" | "--repo", _, group, verb, ..] | [group, "-R" | "--repo", _, verb, ..] | [group, verb, ..] => {
            group == "status" || !(group.starts_with('-') || verb.starts_with('-'))
        }
        _ => true,
    };
    // Here `-a` takes no value, so `-t` may follow it.
    let shows_token = words.contains(&"auth")
        && args.command.words.iter().any(|it| {
            it.is_computed()
                || (!it.text.starts_with("--") && it.text.starts_with('-') && it.text.contains(['t', 'h']))
                || it.text.starts_with("--show")
        });
    effects.only_fetches = is_plain
        && !shows_token
        && !args.has("-w --web -h --hostname")
        && !args.operands().chain(args.values("-R --repo")).any(names_a_host);
}

fn gist(args: &Args, effects: &mut Effects) {
    reads_operands(args, effects);
    args.operands().for_each(|file| leak::sends_file(args.command, file, effects));
    leak::sends_input(args.command, effects);
}

/// A field or an input makes the request a POST, unless a method is given.
fn api(args: &Args, effects: &mut Effects) {
    let fields: Vec<&Word> = args.values("-f -F --field --raw-field").collect();
    let files: Vec<Word> =
        args.values("-F --field").filter_map(file_in).chain(args.values("--input").cloned()).collect();
    files.iter().for_each(|file| effects.reads(file));
    let implied = if fields.is_empty() && files.is_empty() { "GET" } else { "POST" };
    let method = args.value("-X --method").map_or(implied, |method| &method.text).to_ascii_uppercase();
    // An option that the table does not know may have taken the first operand.
    let urls: Vec<&str> = args.operands().map(|url| &*url.text).collect();
    let headers: Vec<&str> = args.values("-H --header").map(|header| &*header.text).collect();
    // Only the query is code. Any other field may be a comment that speaks of one.
    let (queries, prose): (Vec<&Word>, Vec<&Word>) = fields.iter().partition(|field| field.text.starts_with("query="));
    request(args, Request { method: &method, urls: &urls, texts: &headers }, &queries, &files, effects);
    prose.iter().for_each(|field| leak::sends_text(field, effects));
    let mut called = queries.iter().flat_map(|query| mutations(&query.text));
    if effects.categories.has(Category::Destructive)
        || called.any(|name| SHIPPING_MUTATIONS.contains(&name))
        || (method != "GET" && urls.iter().any(|url| ships(url)))
    {
        effects.does(Category::Deploy, CHANGES);
    }
    let is_query = urls == ["graphql"] && queries.iter().all(|it| it.is_literal() && !it.text.contains("mutation"));
    effects.only_fetches = (method == "GET" || is_query)
        && files.is_empty()
        && !args.has("--hostname")
        && !urls.iter().flat_map(|url| url.split(['/', '?'])).any(|part| SECRET_PARTS.contains(&part))
        && !queries.iter().any(|query| query.text.to_ascii_lowercase().contains("variables"))
        && !headers.iter().any(|header| header.to_ascii_lowercase().contains("method"))
        && !urls.iter().any(|url| url.contains("://") || url.starts_with(['$', '`']));
}

fn ships(url: &str) -> bool {
    let path = url.split('?').next().unwrap_or(url).trim_start_matches("https://api.github.com").trim_matches('/');
    let last = path.rsplit('/').next().unwrap_or(path);
    let is_repository = path.starts_with("repos/") && path.split('/').count() == 3 && !path.contains('$');
    !matches!(last, "generate-notes" | "reactions")
        && (is_repository || SHIPPING_ENDS.contains(&last) || SHIPPING_PARTS.iter().any(|part| path.contains(part)))
}
