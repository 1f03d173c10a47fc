//! The process table, from sysctl. libproc would hide a setuid child such as `top`, which the keeper may well signal.

use std::mem::{MaybeUninit, size_of};
use std::ptr::null_mut;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getsid};

use super::Process;

/// Where the fields lie in a `kinfo_proc` of `<sys/sysctl.h>`, on x64 and arm64 alike. The libc crate lacks the type.
mod record {
    pub const SIZE: usize = 648;
    pub const START_SECONDS: usize = 0;
    pub const START_MICROSECONDS: usize = 8;
    pub const STATE: usize = 36;
    pub const PID: usize = 40;
    pub const NAME: std::ops::Range<usize> = 243..260;
    pub const PARENT: usize = 560;
}

/// Orphans go to launchd, so the keeper has to look for its descendants and remember them.
pub fn adopts_orphans() -> bool {
    false
}

pub fn all() -> Vec<Process> {
    let question = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_ALL];
    // The table may grow between asking for its size and reading it.
    let read = |_| sysctl(question, sysctl_size(question)? + 256 * record::SIZE);
    (0..3).find_map(read).unwrap_or_default().chunks_exact(record::SIZE).filter_map(parse).collect()
}

pub fn one(pid: i32) -> Option<Process> {
    // For a pid that nobody has, the answer is empty.
    parse(&sysctl([libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid], record::SIZE)?)
}

fn parse(bytes: &[u8]) -> Option<Process> {
    fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
        bytes.get(offset..)?.first_chunk().copied()
    }
    // The kernel is listed as pid 0, which to `getsid` and `kill` means the caller.
    let pid = field(bytes, record::PID).map(i32::from_ne_bytes).filter(|pid| *pid > 0)?;
    let seconds = u64::from_ne_bytes(field(bytes, record::START_SECONDS)?);
    let microseconds = u32::from_ne_bytes(field(bytes, record::START_MICROSECONDS)?);
    let name = bytes.get(record::NAME)?.split(|byte| *byte == 0).next()?;
    Some(Process {
        pid,
        parent: i32::from_ne_bytes(field(bytes, record::PARENT)?),
        session: getsid(Some(Pid::from_raw(pid))).map_or(0, Pid::as_raw),
        started: seconds * 1_000_000 + u64::from(microseconds),
        name: String::from_utf8_lossy(name).into_owned(),
        is_zombie: u32::from(*bytes.get(record::STATE)?) == libc::SZOMB,
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    let answer = sysctl([libc::CTL_KERN, libc::KERN_PROCARGS2, pid], 1024 * 1024).unwrap_or_default();
    // The count, the executable's path, padding, then the arguments and the environment.
    let Some((count, texts)) = answer.split_first_chunk() else { return Vec::new() };
    let texts = texts.split(|byte| *byte == 0).skip(1).skip_while(|text| text.is_empty());
    texts.take(u32::from_ne_bytes(*count) as usize).map(|text| String::from_utf8_lossy(text).into_owned()).collect()
}

pub fn memory_bytes(pid: i32) -> u64 {
    info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO).map_or(0, |task| task.pti_resident_size)
}

/// Signals `process` if its start time shows that the pid is still its own. There is no handle to make that atomic.
pub fn signal(process: &Process, signal: Signal) -> nix::Result<()> {
    if super::is_alive(process) { kill(Pid::from_raw(process.pid), signal) } else { Err(Errno::ESRCH) }
}

fn sysctl_size<const N: usize>(mut question: [i32; N]) -> Option<usize> {
    let mut size = 0;
    // SAFETY: the length is the question's. With no buffer, the call only measures.
    let status = unsafe { libc::sysctl(question.as_mut_ptr(), N as u32, null_mut(), &raw mut size, null_mut(), 0) };
    (status == 0).then_some(size)
}

fn sysctl<const N: usize>(mut question: [i32; N], mut size: usize) -> Option<Vec<u8>> {
    let mut answer = vec![0u8; size];
    let buffer = answer.as_mut_ptr().cast();
    // SAFETY: each length is its buffer's.
    let status = unsafe { libc::sysctl(question.as_mut_ptr(), N as u32, buffer, &raw mut size, null_mut(), 0) };
    answer.truncate(size);
    (status == 0).then_some(answer)
}

fn info<T>(pid: i32, flavor: i32) -> Option<T> {
    let (mut info, size) = (MaybeUninit::<T>::uninit(), size_of::<T>() as i32);
    // SAFETY: the size is the buffer's, which holds plain numbers and is used only if the call filled all of it.
    unsafe { (libc::proc_pidinfo(pid, flavor, 0, info.as_mut_ptr().cast(), size) == size).then(|| info.assume_init()) }
}
