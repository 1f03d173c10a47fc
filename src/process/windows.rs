//! Holds a tree in a Job Object that kills on close. The system closes it when this process dies, so no keeper runs.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Stdio;
use std::ptr::{null, null_mut};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::io::AsyncRead;
use tokio::process::{Child, ChildStdin, Command};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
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
use super::protocol::{Member, Order, Report, Status};

/// How often a job whose first command has exited is checked for being empty.
const TICK: Duration = Duration::from_millis(50);
const MAX_LISTED: usize = 1024;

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
    anyhow::ensure!(spec.confinement.is_none(), "Only Linux can confine a command");
    // SAFETY: both arguments may be null.
    let job = owned(unsafe { CreateJobObjectW(null(), null()) }).context("Could not make a Job Object")?;
    set_limits(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
    // Suspended, so that it cannot start anything before it is in the job.
    let mut root = Command::new(&spec.program)
        .args(&spec.args)
        .current_dir(&spec.cwd)
        .env_clear()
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

impl Link {
    pub async fn send(&mut self, order: Order) {
        match order {
            // SAFETY: the handle is open.
            Order::End | Order::EndAll => drop(check(unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) })),
            Order::Release if set_limits(&self.job, 0).is_ok() => self.pending.push_back(Report::LetGo),
            Order::List => {
                self.pending.push_back(Report::Members(self.pids().into_iter().filter_map(member).collect()))
            }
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
            return Some(Report::Exited { status, was_last: self.pids().is_empty() });
        }
        while !self.pids().is_empty() {
            tokio::time::sleep(TICK).await;
        }
        None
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

fn member(pid: u32) -> Option<Member> {
    let (mut path, mut memory) = ([0; 1024], PROCESS_MEMORY_COUNTERS::default());
    let mut length = path.len() as u32;
    // SAFETY: the handle is checked before use, and each size is its buffer's.
    unsafe {
        let process = owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid)).ok()?;
        check(QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &raw mut length)).ok()?;
        K32GetProcessMemoryInfo(process.as_raw_handle(), &raw mut memory, size_of_val(&memory) as u32);
    }
    let command = String::from_utf16_lossy(&path[..length as usize]);
    Some(Member { pid, command, memory_bytes: memory.WorkingSetSize as u64, stays: false })
}

fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the system has just made this handle for us.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
