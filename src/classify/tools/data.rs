//! Queues, data platforms and object stores. Their `delete`, `drop` and `purge` need no row.

use super::prelude::*;

const LOSES_MESSAGES: &str = "deletes a queue or the messages in it";
const MOVES_OFFSETS: &str = "makes consumers skip or repeat messages";
const CHANGES_CLUSTER: &str = "changes a live cluster";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("kafka-topics kafka-topics.sh", &[
        database("--delete|--alter", "changes or deletes a topic", "kafka-topics --delete --topic orders"),
        network(""),
    ]),
    tool("kafka-consumer-groups kafka-consumer-groups.sh", &[
        database("--delete|--delete-offsets|--execute", MOVES_OFFSETS, "kafka-consumer-groups --group a --reset-offsets --execute"),
        network(""),
    ]),
    tool("kafka-delete-records kafka-delete-records.sh kafka-streams-application-reset kafka-streams-application-reset.sh", &[
        database("", LOSES_MESSAGES, "kafka-delete-records --offset-json-file a.json"),
    ]),
    tool("kafka-configs kafka-configs.sh kafka-acls kafka-acls.sh kafka-reassign-partitions kafka-reassign-partitions.sh", &[
        deploy("--alter|--add|--remove|--execute", CHANGES_CLUSTER, "kafka-configs --alter --add-config retention.ms=1"),
        network(""),
    ]),
    tool("rpk", &[
        database("topic trim|trim-prefix", LOSES_MESSAGES, "rpk topic trim-prefix orders"),
        database("group seek", MOVES_OFFSETS, "rpk group seek billing --to end"),
    ]),
    tool("rabbitmqctl", &[
        database("reset|force_reset|forget_cluster_node", LOSES_MESSAGES, "rabbitmqctl force_reset"),
    ]).values("-n -p"),
    tool("nats", &[
        database("stream|str|s|consumer|kv|object rm|del|rmm", LOSES_MESSAGES, "nats stream rm ORDERS"),
    ]).values("-s --server --context"),
    tool("rq", &[
        database("empty", LOSES_MESSAGES, "rq empty default"),
    ]),
    tool("pulsar-admin", &[
        database("* clear-backlog|reset-cursor|skip|unsubscribe", LOSES_MESSAGES, "pulsar-admin topics clear-backlog orders"),
    ]),
    tool("airflow", &[
        database("db reset|clean|downgrade|upgrade|migrate", MIGRATES, "airflow db reset -y"),
        database("tasks clear", "forgets what has run, so that it runs again", "airflow tasks clear billing"),
    ]),
    tool("prefect", &[
        database(".. database reset", MIGRATES, "prefect server database reset"),
    ]),
    tool("hdfs hadoop", &[
        destructive("dfs|fs -rm|-rmr|-expunge|-truncate|-deleteSnapshot", DELETES_DATA, "hdfs dfs -rm -r /warehouse"),
        destructive("namenode -format", DELETES_DATA, "hdfs namenode -format"),
    ]).single_dash(),
    tool("dvc", &[
        destructive("gc", "deletes the versions of data that are not in use", "dvc gc --workspace --cloud"),
        destructive("checkout|pull -f|--force", "discards uncommitted changes to data", "dvc checkout --force"),
        network("push|pull|fetch"),
    ]).dry_run("--dry"),
    tool("mlflow", &[
        destructive("gc", DELETES_DATA, "mlflow gc"),
    ]),
    tool("databricks dbfs", &[
        destructive(".. rm|permanent-delete", DELETES_DATA, "databricks fs rm -r dbfs:/events"),
        deploy("bundle deploy", "deploys jobs to a live workspace", "databricks bundle deploy"),
    ]),
    tool("s5cmd azcopy b2 rados rbd ceph lakectl ossutil", &[
        destructive(".. rm|rb|remove|rmpool", DELETES_DATA, "s5cmd rm s3://a/b"),
        destructive("sync --delete|--delete-destination", DELETES_DATA, "s5cmd sync --delete . s3://a"),
    ]),
    tool("nodetool", &[
        database("decommission|removenode|assassinate|clearsnapshot", CHANGES_CLUSTER, "nodetool decommission"),
    ]).values("-h -p"),
    tool("neo4j-admin", &[
        database(".. load|restore|import", "replaces a database", "neo4j-admin database load neo4j"),
    ]),
    tool("neon neonctl pscale", &[
        database("branch|branches reset|restore|promote", "replaces a live database", "neonctl branches reset main --parent"),
        database("deploy-request deploy", MIGRATES, "pscale deploy-request deploy shop 7"),
    ]),
    tool("curator curator_cli", &[
        database("", "changes or deletes search indices", "curator actions.yml"),
    ]),
    tool("hf huggingface-cli", &[
        deploy("upload|upload-large-folder", "publishes files", "hf upload acme/model ."),
    ]),
];
