//! .NET calls in PowerShell. A static one is named `[type]::method`; any other is `.method`, with its object first.

use super::items::{joined, may_hold_work, temp_file};
use super::prelude::*;
use crate::classify::table;
use crate::shell::{SCRIPT_BLOCK, windows};

/// Types whose constructors and static methods only compute.
#[rustfmt::skip]
const PURE_TYPES: &[&str] = &[
    "string", "char", "int", "int32", "int64", "long", "double", "decimal", "byte", "bool", "math", "datetime", "datetimeoffset",
    "timespan", "timezoneinfo", "guid", "version", "regex", "uri", "convert", "bitconverter", "array", "enum", "random", "psobject",
    "pscustomobject", "hashtable", "object", "io.path", "io.memorystream", "diagnostics.stopwatch", "net.webutility",
    "web.httputility", "linq.enumerable", "security.principal.windowsidentity", "security.principal.windowsprincipal",
];
/// How the names start of other calls that only look.
const GETTERS: &[&str] = &["[io.file]::get", "[io.directory]::get"];
/// Namespaces of such types.
const PURE_NAMESPACES: &[&str] =
    &["text.", "collections.", "globalization.", "security.cryptography.sha", "security.cryptography.md5"];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("[io.file]::readalltext [io.file]::readalllines [io.file]::readallbytes [io.file]::readlines [io.file]::opentext
          [io.file]::openread [io.streamreader]::new .opentext .openread", &[read("").then(|args, effects| touches(args, &[Access::Read], effects))]).no_options(),
    tool("[io.file]::writealltext", &[other("").then(writes_text)]).no_options(),
    tool("[io.file]::writealllines [io.file]::writeallbytes [io.file]::appendalltext
          [io.file]::appendalllines [io.file]::appendtext [io.file]::create [io.file]::createtext [io.file]::openwrite
          [io.file]::open [io.streamwriter]::new [io.filestream]::new .createtext .appendtext .openwrite",
         &[other("").then(|args, effects| touches(args, &[Access::Write], effects))]).no_options(),
    tool("[io.file]::copy [io.compression.zipfile]::createfromdirectory [io.compression.zipfile]::extracttodirectory .copyto",
         &[other("").then(|args, effects| touches(args, &[Access::Read, Access::Write], effects))]).no_options(),
    tool("[io.file]::move [io.file]::replace [io.directory]::move .moveto",
         &[other("").then(|args, effects| touches(args, &[Access::Alter, Access::Write], effects))]).no_options(),
    tool("[io.file]::delete [io.directory]::delete [microsoft.visualbasic.fileio.filesystem]::deletefile .delete",
         &[hook("", deletes)]).no_options(),
    tool("[microsoft.visualbasic.fileio.filesystem]::deletedirectory", &[hook("", |args, effects| touches(args, &[Access::DeleteTree], effects))]).no_options(),
    tool(".deletefolder .deletefile", &[
        hook("", |args, effects| args.operands().skip(1).take(1).for_each(|path| {
        effects.deletes(&effects.windows_pattern(path), args.program == ".deletefolder");
    })),
    ]).no_options(),
    tool("[io.fileinfo]::new [io.directoryinfo]::new [io.path]::getfullpath .tostring .toarray", &[read("").then(same_path)]).no_options(),
    tool("[io.path]::combine [io.path]::join", &[read("").then(combines)]).no_options(),
    tool("[io.path]::gettemppath", &[read("").then(temp_folder)]).no_options(),
    tool("[io.path]::gettempfilename", &[other("").then(temp_file)]).no_options(),
    tool("[io.directory]::getfiles [io.directory]::getdirectories [io.directory]::enumeratefiles [io.directory]::enumeratedirectories
          [io.directory]::getfilesystementries [io.directory]::exists [io.directory]::getcurrentdirectory [io.file]::exists
           [io.driveinfo]::getdrives [environment]::getenvironmentvariable
          [environment]::getenvironmentvariables [environment]::getfolderpath [environment]::expandenvironmentvariables
          [net.dns]::gethostname [console]::writeline [console]::write [net.webclient]::new [net.http.httpclient]::new",
         &[read("")]).no_options(),
    tool(".trim .trimstart .trimend .split .substring .replace .tolower .toupper .tolowerinvariant .toupperinvariant .contains
          .containskey .containsvalue .startswith .endswith .indexof .lastindexof .padleft .padright .insert .tochararray .equals
          .compareto .gettype .gethashcode .getenumerator .add .addrange .append .appendline .ismatch .match .matches .getbytes
          .getstring .computehash .adddays .addhours .addminutes .addseconds .addmonths .addyears .touniversaltime .tolocaltime
          .toshortdatestring .toshorttimestring .tolist .normalize .indexofany .count .sort .reverse
          .subtract .selectnodes .selectsinglenode .getattribute
          .getelementsbytagname .getvalue .isinrole .readline .readtoend .close .dispose .set_outputencoding .set_inputencoding
          .set_securityprotocol", &[read("")]).no_options(),
    tool(".getfiles .getdirectories .enumeratefiles", &[read("").then(|_, effects| effects.prints = Stream::of(vec![Word::any_of(&[])]))]).no_options(),
    tool(".where", &[read("").then(takes_block)]).no_options(),
    tool(".foreach", &[read("").then(takes_block)]).no_options(),
    tool(".kill .create .encrypt .decrypt .stop .start .clear .save .invoke", &[other("")]).no_options(),
    tool(".downloadstring .downloaddata .uploadstring .getasync .getstringasync .postasync [net.dns]::gethostaddresses
          [net.sockets.tcpclient]::new [net.webrequest]::create", &[network("")]).no_options(),
    tool(".downloadfile", &[network("").then(|args, effects| args.operands().skip(2).for_each(|file| effects.writes(&effects.windows_path(file))))]).no_options(),
    tool(".uploadfile", &[network("").then(|args, effects| args.operands().skip(2).for_each(|file| effects.reads(&effects.windows_path(file))))]).no_options(),
    tool(".deletesubkey .deletesubkeytree .deletevalue", &[
        destructive("", "deletes from the registry", "$key.DeleteSubKeyTree('Shop')"),
    ]).no_options(),
    tool(".executenonquery", &[
        database("", "runs SQL that cannot be read from the command", "$command.ExecuteNonQuery()"),
    ]).no_options(),
];

/// A call that no table knows.
pub fn unlisted(args: &Args, effects: &mut Effects) {
    // After `using namespace System.IO`, a type goes by its last name.
    let full = format!("[io.{}", &args.program[1..]);
    if table::find(&full).is_some() {
        return effects.runs(Nested::words([&[Word::literal(full)], &args.command.words[1..]].concat()));
    }
    let owner = args.program.strip_prefix('[').and_then(|name| name.split(['[', ']']).next()).unwrap_or_default();
    if PURE_TYPES.contains(&owner)
        || GETTERS.iter().any(|start| args.program.starts_with(start))
        || PURE_NAMESPACES.iter().any(|start| owner.starts_with(start))
    {
        effects.is(Category::SafeRead);
        // One value, where a command's output may be many.
        return effects.prints = Stream::text(Word::computed(format!("{}()", args.command.words[0].text)));
    }
    effects.is(Category::Unknown);
    for file in args.operands().filter(|word| word.is_literal() && word.text.contains(['.', '/', '\\'])) {
        effects.touches(Access::Mention, &effects.windows_path(file));
    }
}

/// Applies one access to each of the first arguments.
fn touches(args: &Args, accesses: &[Access], effects: &mut Effects) {
    // .NET starts from the process's folder, which `Set-Location` leaves alone.
    if args.program.starts_with('[') && args.command.host.is_none() {
        effects.folder = Some(Word::literal(windows::slashed(&effects.site.places.cwd)));
    }
    accesses
        .iter()
        .zip(args.operands())
        .for_each(|(access, file)| effects.touches(*access, &effects.windows_path(file)));
}

fn writes_text(args: &Args, effects: &mut Effects) {
    let loses = |file| args.text(1).is_empty() && may_hold_work(args, &effects.windows_path(file));
    touches(args, &[if args.operand(0).is_some_and(loses) { Access::Wipe } else { Access::Write }], effects);
}

fn deletes(args: &Args, effects: &mut Effects) {
    let recurses = args.operand(1).is_some_and(|flag| flag.text != "False") && !args.program.ends_with("file");
    touches(args, &[if recurses { Access::DeleteTree } else { Access::Delete }], effects);
}

fn same_path(args: &Args, effects: &mut Effects) {
    if let Some(path) = args.operand(0).filter(|_| {
        args.positions.len() == 1 || args.program == ".where" || args.operand(1).is_some_and(|it| it.text == "N")
    }) {
        effects.prints = Stream::of(vec![path.clone()]);
    }
}

/// `.ForEach('Delete')` calls a method by its name.
fn takes_block(args: &Args, effects: &mut Effects) {
    match args.operand(1).filter(|given| given.text != SCRIPT_BLOCK) {
        Some(name) => effects.runs(Nested::words([joined_name(name), args.command.words[1].clone()])),
        None if args.program == ".where" => same_path(args, effects),
        None => {}
    }
}

fn joined_name(name: &Word) -> Word {
    let mut method = Word::literal(".");
    method.append(name);
    method
}

/// `Combine` starts again at a part that is absolute.
fn combines(args: &Args, effects: &mut Effects) {
    let parts: Vec<Word> = args.operands().map(|part| effects.windows_path(part)).collect();
    let is_absolute = |part: &Word| part.text.starts_with('/') || part.text.get(1..2) == Some(":");
    let first = parts.iter().rposition(is_absolute).filter(|_| args.program.ends_with("combine")).unwrap_or(0);
    effects.prints = Stream::of(vec![joined(&parts[first..])]);
}

fn temp_folder(_: &Args, effects: &mut Effects) {
    effects.prints = Stream::text(Word::literal(windows::temp(effects.site.places.start()) + "/"));
}
