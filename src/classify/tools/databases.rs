//! Database clients.

use super::prelude::*;
use crate::classify::args::Opt;
use crate::classify::disposable::{database_in, is_test_name};
use crate::classify::identity::option_word;
use crate::classify::sql;

/// The options that say which database is meant.
const CONNECTION: &str =
    "-h -P -U -u -d -D -S -n --host --port --user --username --dbname --database --socket --uri --url";
const REDIS_READS: &[&str] = &[
    "GET",
    "MGET",
    "KEYS",
    "SCAN",
    "EXISTS",
    "TYPE",
    "TTL",
    "PTTL",
    "STRLEN",
    "GETRANGE",
    "HGET",
    "HGETALL",
    "HMGET",
    "HKEYS",
    "HVALS",
    "HLEN",
    "HEXISTS",
    "HSCAN",
    "LRANGE",
    "LLEN",
    "LINDEX",
    "SMEMBERS",
    "SCARD",
    "SISMEMBER",
    "SSCAN",
    "ZRANGE",
    "ZREVRANGE",
    "ZRANGEBYSCORE",
    "ZCARD",
    "ZCOUNT",
    "ZSCORE",
    "ZRANK",
    "ZSCAN",
    "XRANGE",
    "XREVRANGE",
    "XLEN",
    "XINFO",
    "XREAD",
    "XPENDING",
    "PING",
    "ECHO",
    "INFO",
    "DBSIZE",
    "TIME",
    "MONITOR",
    "SUBSCRIBE",
    "PSUBSCRIBE",
    "PUBSUB",
    "MEMORY",
    "OBJECT",
    "ROLE",
    "LASTSAVE",
    "RANDOMKEY",
    "COMMAND",
    "LATENCY",
    "SELECT",
    "AUTH",
    "QUIT",
    "JSON.GET",
    "FT.SEARCH",
];
/// The reading forms of `CONFIG`, `CLIENT`, `CLUSTER`, `SLOWLOG` and `ACL`.
const REDIS_READING_FORMS: &[&str] = &["GET", "LIST", "INFO", "NODES", "SLOTS", "LEN", "WHOAMI"];
const MONGO_CHANGES: &[&str] = &[
    ".insert",
    ".update",
    ".delete",
    ".remove(",
    ".drop",
    ".replaceOne",
    ".bulkWrite",
    ".findOneAnd",
    ".findAndModify",
    ".create",
    ".renameCollection",
    ".save(",
    ".shutdownServer",
    "$out",
    "$merge",
];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("psql pgcli", &[
        other("-l|--list"),
        hook("", psql),
    ]).reads("-f --file").writes("-o --output")
        .values("-c -f -d -h -p -U -v -o -F -P -R -L --command --file --dbname --host --port --username --set --variable --output"),
    tool("mysql mariadb mycli", &[hook("", |args, effects| runs_sql(args, args.values("-e --execute").collect(), effects))])
        .attached("-p").values("-e -h -u -P -D -S --execute --host --user --port --database --socket"),
    tool("sqlite3 sqlite duckdb litecli", &[hook("", sqlite)]).single_dash().values("-cmd -c -s -init -separator -nullvalue"),
    tool("sqlcmd clickhouse-client cqlsh usql snowsql trino presto beeline hive spark-sql impala-shell vsql ysqlsh", &[
        database("-i|-f|--file|--queries-file", "runs a file of SQL", "sqlcmd -i a.sql"),
        hook("", |args, effects| runs_sql(args, args.values("-Q -q -e -c --query --execute --command").collect(), effects)),
    ]).values("-Q -q -e -c -i -f -S -d -U -h --query --execute --command --file --host"),
    tool("clickhouse cockroach", &[hook("client|sql", |args, effects| runs_sql(args, args.values("-q -e --query --execute").collect(), effects))])
        .values("-q -e --query --execute --host --url"),
    tool("turso", &[
        hook("db shell", |args, effects| runs_sql(args, args.operands().skip(1).collect(), effects)),
        database("db destroy", "deletes a database", "turso db destroy shop"),
    ]),
    tool("redis-cli valkey-cli keydb-cli", &[hook("", redis)]).options_first().values("-h -p -a -n -u -s -r -i -d --user --pass --pattern --eval"),
    tool("mongosh mongo", &[hook("", mongo)]).values("-u -p -f --eval --host --port --username --password --file --authenticationDatabase"),
    tool("dropuser pg_dropcluster pg_resetwal", &[
        database("", "deletes a database's user or its files", "dropuser shop"),
    ]).values("-h -p -U"),
    tool("dropdb", &[
        other("*_test|*-test|test_* $"),
        database("", "deletes a database", "dropdb shop"),
    ]).values("-h -p -U"),
    tool("createdb createuser", &[
        other("*_test|*-test|test_* $"),
        database("", "creates a database or its user", "createdb shop"),
    ]).values("-h -p -U"),
    tool("pg_restore", &[
        other("-l|--list"),
        other("-d=*_test|--dbname=*_test !-C|--create"),
        database("-d|--dbname", "loads a dump into a database", "pg_restore -d shop a.dump"),
    ]).values("-h -p -U -d -f -j"),
    tool("mongorestore mongoimport mysqlimport pgloader", &[
        database("", "loads data into a database", "mongorestore dump/"),
    ]).dry_run("--dryRun").values("-h"),
    tool("pgbench", &[
        database("-i|--initialize", "replaces the benchmark's tables", "pgbench -i shop"),
    ]).values("-h -p -U"),
    tool("mysqladmin mariadb-admin", &[
        other("drop|create *_test $"),
        database(".. drop|create|shutdown|password|kill", "changes a database server", "mysqladmin drop shop"),
    ]).attached("-p").values("-h -u -P"),
    tool("pg_dump pg_dumpall", &[other("")]).values("-h -p -U -d -f -F -t -n --file").writes("-f --file"),
    tool("etcdctl", &[
        database("del|put|compaction", "changes a live key-value store", "etcdctl del /shop --prefix"),
        network(""),
    ]),
    tool("cypher-shell", &[hook("", cypher)]).values("-a -u -p -d -f -P --address --username --password --database --file --param --format"),
];

fn psql(args: &Args, effects: &mut Effects) {
    if let Some(file) = args.value("-f --file").filter(|file| file.text != "-" && !has_test_database(args)) {
        changes(args, vec![file.clone()], "runs a file of SQL", effects);
    }
    runs_sql(args, args.values("-c --command").collect(), effects);
}

fn sqlite(args: &Args, effects: &mut Effects) {
    let is_temp = |file: &Word| {
        file.spots(&args.command.folders).iter().all(|spot| effects.site.places.is_temp(spot, effects.budget))
    };
    let is_scratch = args.operand(0).is_none_or(|file| file.text == ":memory:" || is_temp(file));
    effects.dry_run = is_scratch || args.has("-readonly");
    runs_sql(args, args.operands().skip(1).chain(args.values("-cmd -c -s")).collect(), effects);
}

/// What a client is given to run: `given`, or else its standard input.
fn statements(args: &Args, given: Vec<&Word>) -> Vec<Word> {
    match &args.command.input {
        _ if !given.is_empty() => given.into_iter().cloned().collect(),
        Stream::Nothing => Vec::new(),
        Stream::Text(text) => vec![Word::clone(text)],
        Stream::File(file) => vec![Word::computed(format!("$(<{})", file.text))],
        _ => vec![Word::computed("$(input)")],
    }
}

pub fn runs_sql(args: &Args, given: Vec<&Word>, effects: &mut Effects) {
    let (mut changed, mut connections, mut is_qualified) = (Vec::new(), Vec::new(), false);
    for text in statements(args, given) {
        let summary = sql::summarise(&text.text);
        // A summary keeps no dot that stands beside a quote or a blank.
        is_qualified |= has_databases_in_names(args)
            && ["`.", ".`", "\".", ".\"", "].", " . "].iter().any(|it| text.text.contains(it));
        connections.extend(summary.connections.into_iter().map(Word::literal));
        summary.shell_commands.into_iter().for_each(|line| effects.runs(Nested::script(Word::literal(line))));
        let word = |change: String| {
            if change.contains('$') || text.text == "{}" { Word::computed(change) } else { Word::literal(change) }
        };
        changed.extend(summary.changes.into_iter().chain((text.text == "{}").then(|| "{}".to_owned())).map(word));
    }
    let why = match changed.first() {
        Some(change) if change.is_literal() => format!("changes a database with {:.80}", change.text),
        _ => "runs SQL that cannot be read from the command".to_owned(),
    };
    if !is_qualified && connections.is_empty() && changed.iter().all(|change| is_on_test_database(args, change)) {
        changed.clear();
    }
    if !changed.is_empty() {
        changed.append(&mut connections);
    }
    changes(args, changed, &why, effects);
}

/// Whether `a.b`, or a schema, may lie in another database.
fn has_databases_in_names(args: &Args) -> bool {
    !matches!(args.program, "psql" | "pgcli") && !args.program.contains("lite")
}

/// Whether the client is told to connect to a database for tests.
fn has_test_database(args: &Args) -> bool {
    // To other clients, the first operand is a host or a statement.
    let is_local_file = args.program.contains("lite") || args.program == "duckdb";
    let takes_name =
        is_local_file || ["psql", "pgcli", "my", "mariadb", "mongo"].iter().any(|it| args.program.starts_with(it));
    let is_value = !is_local_file
        && args.option_before(0).is_some_and(|option| {
            args.positions.len() > 1
                || (option.is_long
                    && !args.is_one_of(
                        option,
                        "--quiet --silent --batch --force --verbose --no-psqlrc --single-transaction",
                    ))
        });
    let named = args.value("-d -D --dbname --database").or(args.operand(0).filter(|_| takes_name && !is_value));
    let named = named.or(args.command.variable("PGDATABASE").filter(|_| args.program == "psql"));
    // A server's default database may be called `test`, and real data ends up there.
    named
        .map(|name| database_in(&name.text))
        .is_some_and(|name| is_test_name(name) && (is_local_file || name != "test"))
}

/// Whether `change`, such as `DROP TABLE A`, keeps to a database for tests.
fn is_on_test_database(args: &Args, change: &Word) -> bool {
    let words: Vec<&str> = change.text.split(' ').filter(|word| !matches!(*word, "IF" | "NOT" | "EXISTS")).collect();
    match words[..] {
        ["DROP" | "CREATE", "DATABASE", name, ..] => is_test_name(name),
        [_, "DATABASE" | "USER" | "ROLE" | "SYSTEM" | "GLOBAL", ..] => false,
        _ if has_databases_in_names(args) && (change.text.contains('.') || words.contains(&"SCHEMA")) => false,
        _ => has_test_database(args),
    }
}

fn cypher(args: &Args, effects: &mut Effects) {
    let is_change = |word: &str| {
        ["CREATE", "MERGE", "SET", "DELETE", "REMOVE", "DROP"].iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    let may_change = |text: &Word| {
        let mut code = text.text.split(['"', '\'']).step_by(2);
        text.text.starts_with('$') || code.any(|part| part.split([' ', '\n', '(', ';']).any(is_change))
    };
    let changed = statements(args, args.operands().collect()).into_iter().filter(may_change);
    changes(args, changed.chain(args.values("-f --file").cloned()).collect(), "changes the data in Neo4j", effects);
}

/// Records the changes, if there are any. An approval covers the same changes through the same connection.
fn changes(args: &Args, changed: Vec<Word>, why: &str, effects: &mut Effects) {
    if changed.is_empty()
        || (effects.dry_run && matches!(args.program, "sqlite3" | "sqlite" | "duckdb" | "litecli" | "bq"))
    {
        return if effects.categories.only_reads() {
            effects.is(Category::Unknown)
        };
    }
    effects.does(Category::Database, why.to_owned());
    // `-p` is a port to most clients, and a password to MySQL's and MongoDB's.
    let has_port = !args.program.starts_with('m');
    let is_connection = |option: &&_| args.is_one_of(option, CONNECTION) || (has_port && args.is_one_of(option, "-p"));
    let is_understood = |option: &&Opt| {
        option.value.is_none()
            || args.is_one_of(option, "-c -e -f -p -a -Q -q --command --execute --eval --query --file -cmd")
    };
    let options = args.options.iter().filter(|option| is_connection(option) || !is_understood(option)).map(option_word);
    let databases = args.operands().take(if args.program.ends_with("-cli") {
        0
    } else if args.program.contains("lite") {
        1
    } else {
        2
    });
    let identity = effects.identity.get_or_insert_with(|| options.chain(databases.cloned()).collect());
    identity.extend(changed);
}

fn redis(args: &Args, effects: &mut Effects) {
    let line = Word::joined(args.operands());
    let mut changed: Vec<Word> = args.values("--eval").cloned().collect();
    for text in statements(args, if args.positions.is_empty() { Vec::new() } else { vec![&line] }) {
        for line in text.text.lines() {
            let words: Vec<String> = line.split_whitespace().take(2).map(str::to_owned).collect();
            let is_among = |at: usize, list: &[&str]| {
                words.get(at).is_some_and(|word| list.contains(&word.to_ascii_uppercase().as_str()))
            };
            let has_forms = is_among(0, &["CONFIG", "CLIENT", "CLUSTER", "SLOWLOG", "ACL"]);
            let only_reads = is_among(0, REDIS_READS) || (has_forms && is_among(1, REDIS_READING_FORMS));
            if !words.is_empty() && !only_reads {
                changed.push(if text.is_literal() {
                    Word::literal(words.join(" "))
                } else {
                    Word::computed(words.join(" "))
                });
            }
        }
    }
    changes(args, changed, "changes the data in Redis", effects);
}

fn mongo(args: &Args, effects: &mut Effects) {
    let files = args.operands().filter(|word| word.text.ends_with(".js")).chain(args.values("-f --file")).cloned();
    let may_change =
        |script: &Word| script.text.starts_with('$') || MONGO_CHANGES.iter().any(|call| has_call(&script.text, call));
    let scripts = statements(args, args.values("--eval").collect()).into_iter().filter(may_change);
    let mut changed: Vec<Word> = files.chain(scripts).collect();
    let moves = |script: &Word| script.text.contains("getSiblingDB") || script.text.contains("use ");
    if has_test_database(args) && !changed.iter().any(moves) {
        changed.clear();
    }
    changes(args, changed, "changes the data in MongoDB", effects);
}

/// Whether `start` begins a call or a stage, and not a collection's name such as `db.updates.find()`.
fn has_call(script: &str, start: &str) -> bool {
    let is_call = |rest: &str| rest.trim_start_matches(char::is_alphanumeric).starts_with('(');
    script
        .match_indices(start)
        .any(|(at, _)| start.ends_with('(') || start.starts_with('$') || is_call(&script[at + 1..]))
}
