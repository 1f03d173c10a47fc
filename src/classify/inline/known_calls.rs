//! The library calls that matter, in each language.

use super::lexer::Language::{self, JavaScript, Perl, Php, Python, Ruby};
use crate::classify::effects::Access;

#[derive(Clone, Copy)]
pub enum Does {
    /// Uses the file in its first argument, or the one that it is a method of.
    File(Access),
    /// Deletes a file, or a tree if its options say `recursive`.
    Remove,
    /// Opens its first argument in the mode that the second gives.
    Open,
    /// Uses its first argument in this way, and writes its second.
    Transfer(Access),
    /// Runs a command line, or a program with arguments.
    Run,
    Eval,
    Query,
}

/// Calls by language. `*.name` is any call of that name, and `name` one that is no method.
#[rustfmt::skip]
pub const CALLS: &[(Language, &str, Does)] = &[
    (Python, "*.rmtree *.remove_tree", Does::File(Access::DeleteTree)),
    (Python, "os.remove remove *.unlink", Does::File(Access::Delete)),
    (Python, "os.truncate", Does::File(Access::Wipe)),
    (Python, "*.write_text *.write_bytes *.to_csv", Does::File(Access::Overwrite)),
    (Python, "*.read_text *.read_bytes *.dotenv_values *.load_dotenv *.read_csv", Does::File(Access::Read)),
    (Python, "*.open", Does::Open),
    (Python, "shutil.copy shutil.copy2 *.copyfile *.copytree", Does::Transfer(Access::Read)),
    (Python, "shutil.move os.rename os.replace", Does::Transfer(Access::Alter)),
    (Python, "os.system system *.popen *.Popen *.check_output *.check_call *.getoutput *.getstatusoutput", Does::Run),
    (Python, "subprocess.run subprocess.call os.execvp os.execv pty.spawn", Does::Run),
    (Python, "exec eval", Does::Eval),
    (Python, "*.execute *.executescript *.executemany", Does::Query),
    (JavaScript, "*.rmSync *.rm *.rmdirSync *.rmdir Deno.remove Deno.removeSync", Does::Remove),
    (
        JavaScript,
        "*.rimraf *.rimrafSync rimraf.sync *.removeSync fs-extra.remove *.emptyDirSync *.emptyDir",
        Does::File(Access::DeleteTree),
    ),
    (JavaScript, "*.unlinkSync *.unlink", Does::File(Access::Delete)),
    (JavaScript, "*.truncateSync fs.truncate", Does::File(Access::Wipe)),
    (JavaScript, "*.appendFileSync *.appendFile *.createWriteStream", Does::File(Access::Write)),
    (JavaScript, "*.writeFileSync *.writeFile *.writeTextFile *.writeTextFileSync Bun.write", Does::File(Access::Overwrite)),
    (
        JavaScript,
        "*.readFileSync *.readFile *.createReadStream *.readTextFile *.readTextFileSync Bun.file",
        Does::File(Access::Read),
    ),
    (JavaScript, "*.openSync fs.open", Does::Open),
    (JavaScript, "*.copyFileSync *.copyFile *.cpSync", Does::Transfer(Access::Read)),
    (JavaScript, "*.renameSync fs.rename", Does::Transfer(Access::Alter)),
    (
        JavaScript,
        "*.execSync *.execFileSync *.execFile *.spawnSync *.spawn child_process.exec *.execa Deno.Command",
        Does::Run,
    ),
    (JavaScript, "eval", Does::Eval),
    (JavaScript, "*.query *.$executeRawUnsafe", Does::Query),
    (Ruby, "*.rm_rf *.rm_r *.remove_dir *.remove_entry *.remove_entry_secure *.rmtree", Does::File(Access::DeleteTree)),
    (Ruby, "File.delete *.unlink FileUtils.rm *.rm_f", Does::File(Access::Delete)),
    (Ruby, "File.truncate", Does::File(Access::Wipe)),
    (Ruby, "File.write IO.write File.binwrite", Does::File(Access::Overwrite)),
    (Ruby, "File.read IO.read File.readlines IO.readlines File.foreach File.binread", Does::File(Access::Read)),
    (Ruby, "*.open File.new", Does::Open),
    (Ruby, "FileUtils.cp FileUtils.cp_r", Does::Transfer(Access::Read)),
    (Ruby, "FileUtils.mv File.rename", Does::Transfer(Access::Alter)),
    (Ruby, "system exec spawn Kernel.system IO.popen *.capture2 *.capture3 *.popen3", Does::Run),
    (Ruby, "eval", Does::Eval),
    (Ruby, "*.execute", Does::Query),
    (Perl, "*.rmtree *.remove_tree", Does::File(Access::DeleteTree)),
    (Perl, "unlink", Does::File(Access::Delete)),
    (Perl, "truncate", Does::File(Access::Wipe)),
    (Perl, "open", Does::Open),
    (Perl, "rename", Does::Transfer(Access::Alter)),
    (Perl, "system exec", Does::Run),
    (Php, "unlink", Does::File(Access::Delete)),
    (Php, "file_put_contents", Does::File(Access::Write)),
    (Php, "file_get_contents readfile file parse_ini_file", Does::File(Access::Read)),
    (Php, "fopen", Does::Open),
    (Php, "copy", Does::Transfer(Access::Read)),
    (Php, "rename", Does::Transfer(Access::Alter)),
    (Php, "system exec shell_exec passthru popen proc_open", Does::Run),
    (Php, "eval", Does::Eval),
    (Php, "*.query *.exec", Does::Query),
];
