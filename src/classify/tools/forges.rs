//! The command lines of GitHub and GitLab.

use super::prelude::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("gh glab", &[
        teardown("repo|release|gist|issue|secret|variable|codespace|project|ssh-key|gpg-key delete|delete-asset|remove", "deletes something on the forge for good", "gh repo delete a/b"),
        deploy("release create|upload|edit", "publishes a release", "gh release new v1"),
        deploy("pr|mr merge", "merges into a shared branch", "glab mr merge 3"),
        deploy("workflow run", "starts a workflow, which may deploy", "gh workflow run deploy.yml"),
        deploy("secret|variable set", "changes the settings that workflows run with", "gh secret set KEY"),
        deploy("repo archive|rename|transfer|sync", "changes a shared repository", "gh repo archive a/b"),
        deploy("repo edit --visibility|--default-branch", "changes a shared repository", "gh repo edit --visibility public"),
        deploy("repo create --push", "publishes commits to a remote", "gh repo create shop --push"),
        teardown("api -X=DELETE|--method=DELETE", "deletes something on the forge for good", "gh api -X DELETE repos/a/b"),
        deploy("api */merge|*/merges|*/releases|*/dispatches|*/deployments|*/git/refs* -X=PUT|-X=POST|-X=PATCH|--method=PUT|--method=POST|--method=PATCH", "changes a shared repository", "gh api -X PUT repos/a/b/pulls/1/merge"),
        network("gist create").then(reads_operands),
        install("extension install"),
        network(""),
    ]).values("-R -X -H -f -F -t -b -q -B -l -a -n -L --repo --method --header --field --raw-field --title --body --body-file --jq \
               --json --notes --label --base --search --hostname").reads("--body-file"),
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
