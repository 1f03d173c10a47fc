//! The process table, from libproc.

use std::mem::{MaybeUninit, size_of};
use std::ptr::null_mut;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getsid};

use super::Process;

/// Orphans go to launchd, so the keeper has to look for its descendants and remember them.
pub fn adopts_orphans() -> bool {
    false
}

pub fn all() -> Vec<Process> {
    // SAFETY: with no buffer, the call only counts.
    let expected = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut pids = vec![0; expected.max(0) as usize + 256];
    // SAFETY: the size is the buffer's.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
    pids.into_iter().take(count.max(0) as usize).filter_map(one).collect()
}

pub fn one(pid: i32) -> Option<Process> {
    let info: libc::proc_bsdinfo = info(pid, libc::PROC_PIDTBSDINFO)?;
    let name: Vec<u8> = info.pbi_comm.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    Some(Process {
        pid,
        parent: info.pbi_ppid as i32,
        session: getsid(Some(Pid::from_raw(pid))).map_or(0, Pid::as_raw),
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        name: String::from_utf8_lossy(&name).into_owned(),
        is_zombie: info.pbi_status == libc::SZOMB,
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    let mut question = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut answer = vec![0u8; 1024 * 1024];
    let mut size = answer.len();
    // SAFETY: each length is its buffer's.
    if unsafe { libc::sysctl(question.as_mut_ptr(), 3, answer.as_mut_ptr().cast(), &raw mut size, null_mut(), 0) } != 0
    {
        return Vec::new();
    }
    // The count, the executable's path, padding, then the arguments and the environment.
    let Some((count, texts)) = answer[..size].split_first_chunk() else { return Vec::new() };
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

fn info<T>(pid: i32, flavor: i32) -> Option<T> {
    let (mut info, size) = (MaybeUninit::<T>::uninit(), size_of::<T>() as i32);
    // SAFETY: the size is the buffer's, which holds plain numbers and is used only if the call filled all of it.
    unsafe { (libc::proc_pidinfo(pid, flavor, 0, info.as_mut_ptr().cast(), size) == size).then(|| info.assume_init()) }
}
