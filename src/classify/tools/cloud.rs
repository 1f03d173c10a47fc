//! The large clouds. Their thousands of commands share a few verbs.

use super::databases::runs_sql;
use super::prelude::*;
use crate::classify::http::Request;

const CHANGES: &str = "changes live cloud resources";
const DELETES: &str = "deletes live cloud resources";
const DELETES_OBJECTS: &str = "deletes stored objects";
const UPLOADS: &str = "uploads to live storage";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("aws", &[
        read(".. help $"),
        other("configure|sso"),
        teardown("s3 rm|rb", DELETES_OBJECTS, "aws s3 rb s3://assets"),
        teardown("s3 sync --delete", DELETES_OBJECTS, "aws s3 sync . s3://site --delete"),
        network("s3 cp|mv|sync").then(copies),
        deploy("s3 mb|website", CHANGES, "aws s3 mb s3://assets"),
        database("dynamodb delete-table", "deletes a table with its data", "aws dynamodb delete-table --table-name a").then(|_, effects| effects.is(Category::Destructive)),
        database("dynamodb put-item|update-item|delete-item|batch-write-item|transact-write-items", "changes a table's data", "aws dynamodb put-item --table-name a"),
        database("rds-data *execute-statement", "runs a statement on a live database", "aws rds-data execute-statement --sql a"),
        teardown("* delete*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion", DELETES, "aws ec2 terminate-instances --instance-ids i-1"),
        network("* describe*|get*|list*|ls|head-*|query|scan|wait|tail|search*|lookup-*|filter-*|validate-*|batch-get-*|presign"),
        network("* update-kubeconfig|assume-role*|start-query|stop-query|start-live-tail|login|generate-*|export-credentials|decrypt|encrypt|download-*|select-*|check-*|detect-*|view-*|start-session|receive-message|package|simulate-*|estimate-*|test-*"),
        deploy("* *", CHANGES, "aws ecs update-service --service web"),
    ]).values("--profile --region --output --endpoint-url --query --color --exclude --include --acl --cli-read-timeout \
               --content-type --cache-control --storage-class --metadata"),
    tool("gcloud az doctl hcloud linode-cli scw oci ibmcloud azd", &[
        network("rest").then(rest),
        other("config|auth|configure|login|logout|account|init|context"),
        install("components|extension install|update|add"),
        network(".. ssh").then(remote_command),
        teardown("storage rm", DELETES_OBJECTS, "gcloud storage rm gs://a/b"),
        teardown("storage rsync --delete-unmatched-destination-objects", DELETES_OBJECTS, "gcloud storage rsync . gs://a --delete-unmatched-destination-objects"),
        network("storage cp|mv|rsync").then(copies),
        hook("", by_verb),
    ]).dry_run("--what-if --validate-only").values("-g -n -o -l --project --region --zone --account --format --filter --resource-group \
        --name --output --query --subscription --location --command -m -u --method --url --uri"),
    tool("mc", &[
        teardown("rm|rb", DELETES_OBJECTS, "mc rb minio/assets"),
        teardown("mirror --remove", DELETES_OBJECTS, "mc mirror --remove . minio/assets"),
    ]),
    tool("func", &[
        deploy("azure * publish", CHANGES, "func azure functionapp publish shop"),
    ]),
    tool("gsutil s3cmd", &[
        teardown("rm|rb|del", DELETES_OBJECTS, "s3cmd del s3://a/b"),
        teardown("rsync|sync -d|--delete-removed !-n", DELETES_OBJECTS, "gsutil rsync -d . gs://a"),
        network("cp|mv|rsync|sync|put !-n").then(copies),
        deploy("mb", CHANGES, "gsutil mb gs://a"),
        network(""),
    ]).values("-o -h"),
    tool("bq", &[
        database("rm", "deletes a table or a dataset", "bq rm shop.orders").then(|_, effects| effects.is(Category::Destructive)),
        database("load|mk|update|cp|insert", MIGRATES, "bq load shop.orders a.csv"),
        network("query").then(|args, effects| runs_sql(args, args.operands().collect(), effects)),
        network(""),
    ]).dry_run("--dry_run"),
];

const READING: &[&str] = &[
    "list", "ls", "describe", "show", "get", "read", "tail", "logs", "cat", "what-if", "validate", "download", "print",
];
const DELETING: &[&str] = &["delete", "destroy", "purge", "terminate", "down", "rm", "del", "rebuild"];
const CHANGING: &[&str] = &[
    "deploy",
    "create",
    "update",
    "up",
    "set",
    "add",
    "remove",
    "patch",
    "apply",
    "resize",
    "scale",
    "start",
    "stop",
    "restart",
    "reset",
    "submit",
    "enable",
    "disable",
    "import",
    "restore",
    "upload",
    "swap",
    "publish",
    "replace",
    "provision",
    "execute",
    "upgrade",
    "rollback",
    "config-zip",
    "deallocate",
    "seek",
    "reboot",
    "failover",
    "detach",
    "revoke",
    "sync",
    "push",
];

/// The first verb among the operands decides. What follows it is a name.
fn by_verb(args: &Args, effects: &mut Effects) {
    let is_in = |verbs: &[&str], word: &str| {
        verbs.contains(&word) || word.split_once('-').is_some_and(|(verb, _)| verbs.contains(&verb))
    };
    // `gcloud deploy` is a product, when something follows it.
    let words = args
        .operands()
        .skip(usize::from(args.text(0) == "deploy" && args.positions.len() > 2))
        .map(|word| word.text.as_str());
    match words.into_iter().find(|word| [READING, DELETING, CHANGING].iter().any(|verbs| is_in(verbs, word))) {
        Some(verb) if !effects.dry_run && is_in(DELETING, verb) => {
            effects.does(Category::Destructive, DELETES);
            effects.is(Category::Deploy);
        }
        Some(verb) if !effects.dry_run && is_in(CHANGING, verb) => effects.does(Category::Deploy, CHANGES),
        Some(_) => effects.is(Category::Network),
        None => {
            effects.is(Category::Network);
            if !effects.dry_run {
                crate::classify::verbs::judge(args, effects);
            }
        }
    }
}

fn copies(args: &Args, effects: &mut Effects) {
    let Some(target) = args.operands().next_back().filter(|_| !effects.dry_run) else { return };
    let is_remote = |word: &Word| word.text.contains("://");
    // Whatever stands before the last operand, or before one that no unknown option can have taken, is a source.
    let first_source = (0..args.positions.len()).find(|index| !args.may_be_a_value(*index)).unwrap_or(0);
    let uploads = is_remote(target)
        || args.operands().skip(first_source + 1).any(is_remote)
        || args.last_operands().any(is_remote);
    args.operands().rev().skip(1).filter(|source| !is_remote(source)).for_each(|source| effects.reads(source));
    if uploads {
        effects.does(Category::Deploy, UPLOADS);
    } else {
        effects.overwrites(target);
    }
    if !uploads && args.command.words.iter().any(|word| word.text == "mv") {
        effects.does(Category::Destructive, DELETES_OBJECTS);
    }
}

fn rest(args: &Args, effects: &mut Effects) {
    let urls: Vec<&str> = args.values("-u --url --uri").map(|url| &*url.text).collect();
    Request { method: args.value("-m --method").map_or("GET", |method| &method.text), urls: &urls, texts: &[] }
        .judge(effects);
}

fn remote_command(args: &Args, effects: &mut Effects) {
    let after =
        Some(Word::joined(args.after_separator())).filter(|line| !line.text.is_empty() && !line.text.starts_with('-'));
    for line in args.values("--command").chain(&after) {
        effects.runs(Nested { host: Some(args.text(0).to_owned()), ..Nested::script(line.clone()) });
    }
}
