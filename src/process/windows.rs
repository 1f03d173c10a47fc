//! Holds a tree in a Job Object that kills on close. The system closes it when this process dies, so no keeper runs.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::io::AsyncRead;
use tokio::process::{Child, ChildStdin, Command};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessCommandLineInformation};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, UNICODE_STRING};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenProcess, OpenThread, PROCESS_QUERY_LIMITED_INFORMATION,
    QueryFullProcessImageNameW, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::Launch;
use super::protocol::{Job, Member, Order, Report, Status};

/// How often a job whose first command has exited is checked for being empty.
const TICK: Duration = Duration::from_millis(50);
const MAX_LISTED: usize = 1024;
/// Enough to tell one process from another.
const MAX_COMMAND_CHARS: usize = 500;
/// What can be started without naming a shell, in the order of the default `PATHEXT`.
const PROGRAM_ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];

pub type Reader = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub type Writer = ChildStdin;

pub struct Pipes {
    pub stdin: Option<Writer>,
    pub stdout: Reader,
    pub stderr: Reader,
}

pub struct Link {
    job: OwnedHandle,
    /// Until it exits.
    root: Option<Child>,
    pending: std::collections::VecDeque<Report>,
}

pub async fn start(launch: &Launch) -> Result<(Link, Pipes)> {
    let spec = &launch.job;
    anyhow::ensure!(spec.confinement.is_none(), "Windows cannot confine a command");
    // SAFETY: both arguments may be null.
    let job = owned(unsafe { CreateJobObjectW(null(), null()) }).context("Could not make a Job Object")?;
    set_limits(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
    // Suspended, so that it cannot start anything before it is in the job.
    let mut root =
        Command::new(find_program(spec).ok_or_else(|| anyhow!(spec.failure(&io::ErrorKind::NotFound.into())))?)
            .args(&spec.args)
            .current_dir(&spec.cwd)
            .env_clear()
            // Without it, a program has no sockets and no random numbers. Node adds it too.
            .envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)))
            .envs(spec.env.iter().map(|(name, value)| (name, value)))
            .stdin(if launch.has_stdin { Stdio::piped() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| anyhow!(spec.failure(&error)))?;
    let (pid, process) = root.id().zip(root.raw_handle()).context("The command ended before it began")?;
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), process) })?;
    resume(pid)?;
    let (stdout, stderr) = root.stdout.take().zip(root.stderr.take()).context("The command has no pipes")?;
    let pipes = Pipes { stdin: root.stdin.take(), stdout: Box::new(stdout), stderr: Box::new(stderr) };
    Ok((Link { job, root: Some(root), pending: [Report::Started(pid)].into() }, pipes))
}

/// The file that the job's program names. The standard library would miss `npm.cmd`, and would start a relative path
/// from this process's directory. A bare name is not looked for in the job's, which a repository fills.
fn find_program(Job { program, cwd, env, .. }: &Job) -> Option<PathBuf> {
    let files = if program.contains(['/', '\\']) {
        vec![Path::new(cwd).join(program)]
    } else {
        let given = env.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value.into());
        let path = given.or_else(|| std::env::var_os("PATH"))?;
        std::env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(program)).collect()
    };
    let is_program = |file: &PathBuf| {
        let is_known = |ending: &OsStr| PROGRAM_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
        // An app's alias from the Store cannot be followed, and still runs.
        file.extension().is_some_and(is_known) && file.symlink_metadata().is_ok_and(|found| !found.is_dir())
    };
    let spellings = |file: PathBuf| {
        let ended = PROGRAM_ENDINGS.map(|ending| file.with_added_extension(ending));
        [file].into_iter().chain(ended)
    };
    files.into_iter().flat_map(spellings).find(is_program)
}

impl Link {
    pub async fn send(&mut self, order: Order) {
        match order {
            // SAFETY: the handle is open.
            Order::End | Order::EndAll => drop(check(unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) })),
            Order::Release if set_limits(&self.job, 0).is_ok() => self.pending.push_back(Report::LetGo),
            Order::List => self.pending.push_back(Report::Members(self.members().map(Process::describe).collect())),
            Order::Release | Order::Drain => {}
        }
    }

    /// The next report, or `None` once the job is empty. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Report> {
        if let Some(report) = self.pending.pop_front() {
            return Some(report);
        }
        if let Some(root) = &mut self.root {
            let status = Status { code: root.wait().await.ok().and_then(|status| status.code()), signal: None };
            self.root = None;
            return Some(Report::Exited { status, was_last: self.members().next().is_none() });
        }
        while self.members().next().is_some() {
            tokio::time::sleep(TICK).await;
        }
        None
    }

    /// The live processes. A hidden console's host is in the job too, and lingers after its last client.
    fn members(&self) -> impl Iterator<Item = Process> + use<> {
        let is_console = |process: &Process| process.image.to_ascii_lowercase().ends_with(r"\system32\conhost.exe");
        self.pids().into_iter().map(Process::open).filter(move |process| !is_console(process))
    }

    fn pids(&self) -> Vec<u32> {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room in it.
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            pids: [usize; MAX_LISTED],
        }
        let mut list = List { assigned: 0, listed: 0, pids: [0; MAX_LISTED] };
        let (job, size) = (self.job.as_raw_handle(), size_of::<List>() as u32);
        // SAFETY: the size is the buffer's. A longer list fails the call, and still fills the buffer.
        unsafe {
            QueryInformationJobObject(job, JobObjectBasicProcessIdList, (&raw mut list).cast(), size, null_mut())
        };
        list.pids.iter().take(list.listed as usize).map(|pid| *pid as u32).collect()
    }
}

/// A pipe's size is fixed when it is made.
pub fn widen(_: &Reader, _: usize) {}

/// Goes on reading in the background, so that what is left running can still write.
pub fn abandon(mut pipe: Reader) {
    tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the size is the buffer's.
    check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })
}

/// Lets a suspended process run. The standard library keeps the handle of its one thread to itself.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: every handle is checked before use, and `entry` states its own size.
    unsafe {
        let snapshot = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        check(Thread32First(snapshot.as_raw_handle(), &raw mut entry))?;
        while entry.th32OwnerProcessID != pid {
            check(Thread32Next(snapshot.as_raw_handle(), &raw mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// A member of a job. One that cannot be opened still counts, and has no name.
struct Process {
    pid: u32,
    handle: Option<OwnedHandle>,
    image: String,
}

impl Process {
    fn open(pid: u32) -> Self {
        let mut path = [0; 1024];
        let mut length = path.len() as u32;
        // SAFETY: the handle is checked before use.
        let handle = owned(unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid) }).ok();
        // SAFETY: the handle is open, and the length is the buffer's.
        let is_named = handle.as_ref().is_some_and(|handle| unsafe {
            QueryFullProcessImageNameW(handle.as_raw_handle(), 0, path.as_mut_ptr(), &raw mut length) != 0
        });
        Self { pid, handle, image: String::from_utf16_lossy(&path[..if is_named { length as usize } else { 0 }]) }
    }

    fn describe(self) -> Member {
        let mut memory = PROCESS_MEMORY_COUNTERS::default();
        if let Some(handle) = &self.handle {
            // SAFETY: the handle is open, and the size is the buffer's.
            unsafe { K32GetProcessMemoryInfo(handle.as_raw_handle(), &raw mut memory, size_of_val(&memory) as u32) };
        }
        let command = self.handle.as_ref().and_then(command_line).unwrap_or(self.image);
        let command = command.chars().take(MAX_COMMAND_CHARS).collect();
        Member { pid: self.pid, command, memory_bytes: memory.WorkingSetSize as u64, stays: false }
    }
}

fn command_line(process: &OwnedHandle) -> Option<String> {
    /// The answer, with room for the longest command line.
    #[repr(C)]
    struct Answer(UNICODE_STRING, [u16; 32_768]);
    let mut answer = Answer(UNICODE_STRING::default(), [0; _]);
    let (class, size) = (ProcessCommandLineInformation, size_of::<Answer>() as u32);
    // SAFETY: the handle is open, and the size is the buffer's.
    let status = unsafe {
        NtQueryInformationProcess(process.as_raw_handle(), class, (&raw mut answer).cast(), size, null_mut())
    };
    let text = answer.1.get(..usize::from(answer.0.Length) / 2).filter(|text| status >= 0 && !text.is_empty())?;
    Some(String::from_utf16_lossy(text))
}

fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the system has just made this handle for us.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
