//! HTTP clients.

use super::prelude::*;
use crate::classify::http::{Request, is_loopback};
use crate::classify::{leak, verbs};

const CURL_BODIES: &str =
    "-d -F --data --data-ascii --data-binary --data-raw --data-urlencode --json --form --form-string";
/// Options with which a request for this machine's name may end up elsewhere.
const REROUTING: &str = "-x --proxy --resolve --connect-to --unix-socket -Proxy";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("curl", &[network("").then(curl)]).reads("-T --upload-file -K --config").writes("-o --output -D --dump-header -c --cookie-jar")
        .values("-o -d -F -H -X -u -T -K -A -b -c -e -m -w -x -D -r -E --output --data --data-ascii --data-binary --data-raw \
                 --data-urlencode --json --form --form-string --header --request --user --upload-file --config --dump-header --cookie \
                 --cookie-jar --write-out --url --max-time --connect-timeout --retry --retry-delay --user-agent --cacert --cert --key \
                 --proxy --resolve --connect-to --unix-socket --oauth2-bearer --netrc-file --referer"),
    tool("wget", &[network("").then(wget)]).reads("--post-file --body-file -i").writes("-O --output-document -o")
        .values("-O -o -P -i -U -T -t --output-document --post-file --body-file --header --method --post-data --body-data"),
    tool("http https xh xhs curlie", &[network("").then(httpie)]).values("-a -A -o -p --auth --auth-type --output --print --raw --session --timeout"),
    tool("lwp-request", &[network("").then(lwp)]).values("-m -H -c -C -t"),
    tool("grpcurl", &[network("").then(grpcurl)]).single_dash().values("-d -H -proto -import-path -cacert -cert -key"),
    tool("invoke-webrequest invoke-restmethod", &[network("").then(cmdlet)]).values("-InFile -OutFile").reads("-InFile").writes("-OutFile"),
];

/// The addresses among the operands that lie on other hosts.
fn remote_urls<'a>(args: &'a Args) -> Vec<&'a str> {
    let is_address =
        |(index, word): &(usize, &Word)| !args.may_be_a_value(*index) || word.text.contains(['/', '$', '.', ':']);
    let operands = args.operands().enumerate().filter(is_address).map(|(_, word)| word);
    operands.chain(args.values("--url")).map(|url| &*url.text).filter(|url| is_remote(args, url)).collect()
}

fn is_remote(args: &Args, url: &str) -> bool {
    !url.starts_with("file:") && (!is_loopback(url) || args.command.is_on_another_machine() || args.has(REROUTING))
}

/// Judges a request with `bodies`, some of which may stand for the `files`.
pub fn request(args: &Args, request: Request, bodies: &[&Word], files: &[Word], effects: &mut Effects) {
    if request.urls.is_empty() {
        return;
    }
    let content = |file: &Word| match &*file.text {
        "-" => args.command.input.clone(),
        _ => effects.content(args.command, file),
    };
    let known: Vec<_> = files
        .iter()
        .filter_map(|file| if let Stream::Text(text) = content(file) { Some(text) } else { None })
        .collect();
    let bodies_and_files = bodies.iter().copied().chain(known.iter().map(|text| &**text)).map(|text| &*text.text);
    let texts: Vec<&str> = bodies_and_files.chain(request.texts.iter().copied()).collect();
    Request { texts: &texts, ..request }.judge(effects);
    let sent = bodies.iter().copied().chain(args.operands().filter(|url| request.urls.contains(&&*url.text)));
    sent.take_while(|_| effects.budget.remains()).for_each(|text| leak::sends_text(text, effects));
    files
        .iter()
        .take_while(|_| effects.budget.remains())
        .for_each(|file| leak::sends_file(args.command, file, effects));
}

fn method<'a>(args: &'a Args, options: &'static str, has_body: bool) -> &'a str {
    args.value(options).map_or(if has_body { "POST" } else { "GET" }, |method| &method.text)
}

fn headers<'a>(args: &'a Args) -> Vec<&'a str> {
    args.values("-H --header").map(|header| &*header.text).collect()
}

/// The file in `@file`, `name=@file`, `name=<file` or `name@file`, without the `;type=` that may follow.
pub fn file_in(field: &Word) -> Option<Word> {
    let at = field.text.find(['@', '<'])?;
    let name = field.text[..at].trim_end_matches(['=', ':']);
    let mut file = name.chars().all(|it| it.is_alphanumeric() || "_-[]".contains(it)).then(|| field.after(at + 1))?;
    if file.is_literal() {
        file.text.truncate(file.text.find(';').unwrap_or(file.text.len()));
    }
    Some(file)
}

fn curl(args: &Args, effects: &mut Effects) {
    let bodies: Vec<&Word> = args.values(CURL_BODIES).collect();
    let mut files: Vec<Word> = bodies.iter().copied().filter_map(file_in).collect();
    files.iter().for_each(|file| effects.reads(file));
    args.values("-H --header").filter(|it| it.text.starts_with('@')).for_each(|file| effects.reads(&file.after(1)));
    for url in args.operands().filter(|url| url.text.starts_with("file://")) {
        effects.reads(&url.after("file://".len()));
    }
    files.extend(args.values("-T --upload-file").cloned());
    let method = method(args, "-X --request", !(args.has("-G --get") || bodies.is_empty() && files.is_empty()));
    request(args, Request { method, urls: &remote_urls(args), texts: &headers(args) }, &bodies, &files, effects);
}

fn wget(args: &Args, effects: &mut Effects) {
    let bodies: Vec<&Word> = args.values("--post-data --body-data").collect();
    let files: Vec<Word> = args.values("--post-file --body-file").cloned().collect();
    let method = method(args, "--method", !bodies.is_empty() || !files.is_empty());
    request(args, Request { method, urls: &remote_urls(args), texts: &headers(args) }, &bodies, &files, effects);
}

fn lwp(args: &Args, effects: &mut Effects) {
    request(
        args,
        Request { method: method(args, "-m", false), urls: &remote_urls(args), texts: &headers(args) },
        &[],
        &[],
        effects,
    );
}

/// `http [METHOD] URL [ITEM...]`, where `:3000` is short for this machine.
fn httpie(args: &Args, effects: &mut Effects) {
    let is_method = |word: &Word| {
        ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"].iter().any(|it| word.text.eq_ignore_ascii_case(it))
    };
    let named = args.operands().take(3).position(is_method);
    let at = named.map_or(0, |at| at + 1);
    let items: Vec<&Word> = args.operands().skip(at + 1).chain(args.values("--raw")).collect();
    let is_header = |item: &&Word| {
        item.text
            .find([':', '=', '@'])
            .is_some_and(|at| item.text[at..].starts_with(':') && !item.text[at..].starts_with(":="))
    };
    let (headers, bodies): (Vec<&Word>, Vec<&Word>) = items.into_iter().partition(is_header);
    let mut files: Vec<Word> = bodies.iter().copied().filter_map(file_in).collect();
    files.iter().for_each(|file| effects.reads(file));
    files.extend((args.command.input != Stream::Nothing).then(|| Word::literal("-")));
    let method = named.map_or_else(|| method(args, "-X", !bodies.is_empty() || !files.is_empty()), |at| args.text(at));
    let url =
        Some(args.text(at)).filter(|url| (!url.starts_with(':') || url.starts_with("://")) && is_remote(args, url));
    let texts: Vec<&str> = headers.iter().map(|header| &*header.text).collect();
    request(args, Request { method, urls: url.as_slice(), texts: &texts }, &bodies, &files, effects);
}

/// `grpcurl host:port package.Service/Method`
fn grpcurl(args: &Args, effects: &mut Effects) {
    let call = args.text(1).rsplit(['/', '.']).next().unwrap_or_default();
    if verbs::is_in(call) && is_remote(args, args.text(0)) {
        effects.does(Category::Destructive, "sends another host a request to delete something");
    }
}

fn cmdlet(args: &Args, effects: &mut Effects) {
    let bodies: Vec<&Word> = args.values("-Body -Form").collect();
    let mut files: Vec<Word> = args.values("-InFile").map(|file| effects.windows_path(file)).collect();
    files.extend((args.command.input != Stream::Nothing).then(|| Word::literal("-")));
    let method = method(args, "-Method -CustomMethod", false).rsplit(':').next().unwrap_or_default();
    request(args, Request { method, urls: &remote_urls(args), texts: &[] }, &bodies, &files, effects);
}
