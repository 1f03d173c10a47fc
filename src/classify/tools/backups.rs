//! Backup tools. Their `delete` and `purge` need no row.

use super::prelude::*;

const DELETES_BACKUPS: &str = "deletes backups";
const RESTORES: &str = "replaces live data with a backup";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("tmutil", &[
        destructive("delete*|thinlocalsnapshots", DELETES_BACKUPS, "tmutil deletelocalsnapshots /"),
    ]),
    tool("restic rustic borg borgmatic", &[
        destructive("forget|prune|delete|compact|rewrite", DELETES_BACKUPS, "restic forget --keep-last 1"),
        destructive("key remove", "deletes a key to the backups", "restic key remove 1"),
    ]).values("-r --repo").dry_run("-n"),
    tool("duplicity duplicacy rdiff-backup bup", &[
        destructive("remove|remove-*|rm|prune|prune-older|cleanup", DELETES_BACKUPS, "duplicity remove-older-than 1M s3://a"),
        destructive("--remove-older-than", DELETES_BACKUPS, "rdiff-backup --remove-older-than 1M /backup"),
    ]),
    tool("kopia", &[
        destructive("snapshot expire --delete", DELETES_BACKUPS, "kopia snapshot expire --all --delete"),
    ]),
    tool("timeshift tarsnap", &[
        destructive("-d|--delete|--delete-all|--nuke", DELETES_BACKUPS, "timeshift --delete-all"),
        destructive("--restore", RESTORES, "timeshift --restore"),
    ]),
    tool("snapper", &[
        destructive("rm|remove|cleanup", DELETES_BACKUPS, "snapper rm 7"),
        destructive("rollback|undochange", RESTORES, "snapper undochange 1..2"),
    ]).values("-c"),
    tool("pgbackrest barman", &[
        destructive("expire|stanza-delete", DELETES_BACKUPS, "pgbackrest --stanza=shop expire"),
        database("restore|recover", RESTORES, "pgbackrest --stanza=shop restore"),
    ]),
    tool("velero", &[
        deploy("restore create", RESTORES, "velero restore create --from-backup nightly"),
    ]),
];
