//! The seccomp filter. It sees only numbers, so it closes whole ways around Landlock, and leaves addresses to the keeper.

use std::mem::offset_of;
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::libc::{self, BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long};
use nix::libc::{seccomp_data, sock_filter};
use nix::unistd::Pid;

use crate::protocol::{Confinement, Level};
use crate::start::send_descriptor;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
/// Calls from here up are x32's, which would be the same calls under other numbers.
const FOREIGN_CALLS: u32 = 0x4000_0000;
const SOCKET_KIND: i32 = 0xf;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const ASK_KEEPER: u32 = libc::SECCOMP_RET_USER_NOTIF;
const DENIED: u32 = libc::SECCOMP_RET_ERRNO | libc::EACCES as u32;
const FORBIDDEN: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
/// Programs fall back on another call.
const UNKNOWN: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

/// An argument's place, the bits of it that count, and what they must be.
type Test = (usize, i32, i32);

fn is(argument: usize, value: i32) -> Test {
    (argument, -1, value)
}

/// Rules, of which the first that matches decides.
struct Program(Vec<sock_filter>);

impl Program {
    fn new() -> Self {
        let mut program = Self(Vec::new());
        program.load(offset_of!(seccomp_data, arch));
        program.push(BPF_JMP | BPF_JEQ, ARCHITECTURE, (1, 0));
        program.push(BPF_RET, UNKNOWN, (0, 0));
        program.load(offset_of!(seccomp_data, nr));
        program.push(BPF_JMP | BPF_JGE, FOREIGN_CALLS, (0, 1));
        program.push(BPF_RET, UNKNOWN, (0, 0));
        program
    }

    fn push(&mut self, code: u32, k: u32, (jt, jf): (usize, usize)) {
        self.0.push(sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k });
    }

    fn load(&mut self, offset: usize) {
        self.push(BPF_LD | BPF_W | BPF_ABS, offset as u32, (0, 0));
    }

    /// The call's number is loaded before each rule and after it. Only an argument's low half is read, as the kernel does.
    fn on(&mut self, call: c_long, tests: &[Test], action: u32) {
        self.push(BPF_JMP | BPF_JEQ, call as u32, (0, 3 * tests.len() + 2));
        for (index, (argument, mask, value)) in tests.iter().enumerate() {
            self.load(offset_of!(seccomp_data, args) + 8 * argument);
            self.push(BPF_ALU | BPF_AND, *mask as u32, (0, 0));
            self.push(BPF_JMP | BPF_JEQ, *value as u32, (0, 3 * (tests.len() - index - 1) + 1));
        }
        self.push(BPF_RET, action, (0, 0));
        self.load(offset_of!(seccomp_data, nr));
    }

    /// Gives the descriptor for the kernel's questions, if `flags` ask for one.
    fn install(mut self, flags: libc::c_ulong) -> nix::Result<i32> {
        self.push(BPF_RET, ALLOW, (0, 0));
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // Otherwise kernels before 5.16 slow the command down, to guard against its own speculation.
        let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the program outlives the call, which copies it.
        let result =
            unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) };
        Errno::result(result).map(|descriptor| descriptor as i32)
    }
}

/// Filters this process for good. If the filter has questions, `keeper` is sent the descriptor to answer them on.
pub fn install(plan: &Confinement, owners: &[Pid], keeper: &UnixStream) -> nix::Result<()> {
    let has_open_ports = plan.ability.level == Level::Basic && !plan.shares_network && !plan.ports.is_empty();
    if plan.ability.abi < 9 || has_open_ports {
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // A process has one listener at most, and WSL may hold it already.
        if let Ok(questions) = program(plan, owners, true).install(flags) {
            return send_descriptor(keeper, questions);
        }
    }
    program(plan, owners, false).install(0).map(drop)
}

fn program(plan: &Confinement, owners: &[Pid], can_ask: bool) -> Program {
    let mut program = Program::new();
    // A ring makes calls that no filter sees, and the kernel's keyrings hold credentials.
    for call in [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key] {
        program.on(call, &[], UNKNOWN);
    }
    for typing in [libc::TIOCSTI, libc::TIOCLINUX] {
        program.on(libc::SYS_ioctl, &[is(1, typing as i32)], FORBIDDEN);
    }
    for owner in owners.iter().map(|pid| pid.as_raw()) {
        for call in [libc::SYS_kill, libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_pidfd_open]
        {
            program.on(call, &[is(0, owner)], FORBIDDEN);
        }
        program.on(libc::SYS_kill, &[is(0, -owner)], FORBIDDEN);
    }
    if !owners.is_empty() {
        program.on(libc::SYS_kill, &[is(0, -1)], FORBIDDEN);
    }
    if plan.ability.level == Level::Basic && plan.ability.abi < 3 {
        refuse_truncation(&mut program);
    }
    if !plan.shares_network {
        close_network(&mut program, plan, can_ask);
    }
    if can_ask {
        program.on(libc::SYS_connect, &[], ASK_KEEPER);
    }
    program
}

/// This Landlock asks for the right to write only when a file is opened for writing.
fn refuse_truncation(program: &mut Program) {
    program.on(libc::SYS_truncate, &[], DENIED);
    program.on(libc::SYS_openat2, &[], UNKNOWN);
    for mode in [libc::O_RDONLY, libc::O_ACCMODE] {
        let empties = |argument| [(argument, libc::O_ACCMODE | libc::O_TRUNC, mode | libc::O_TRUNC)];
        program.on(libc::SYS_openat, &empties(2), DENIED);
        #[cfg(target_arch = "x86_64")]
        program.on(libc::SYS_open, &empties(1), DENIED);
    }
}

/// Landlock knows only plain TCP and UDP, and a network namespace does not hold a virtual machine's sockets.
fn close_network(program: &mut Program, plan: &Confinement, can_ask: bool) {
    let has_own_network = plan.ability.level == Level::Full;
    let has_open_ports = !has_own_network && !plan.ports.is_empty() && (can_ask || plan.ability.abi >= 4);
    for family in [libc::AF_UNIX, libc::AF_NETLINK] {
        program.on(libc::SYS_socket, &[is(0, family)], ALLOW);
    }
    for family in [libc::AF_INET, libc::AF_INET6] {
        if has_own_network {
            program.on(libc::SYS_socket, &[is(0, family)], ALLOW);
        }
        for protocol in [0, libc::IPPROTO_TCP].into_iter().filter(|_| has_open_ports) {
            program.on(libc::SYS_socket, &[is(0, family), (1, SOCKET_KIND, libc::SOCK_STREAM), is(2, protocol)], ALLOW);
        }
    }
    program.on(libc::SYS_socket, &[], DENIED);
    if has_open_ports {
        // A socket can listen with no `bind`, and connect with its first message. Landlock sees neither.
        program.on(libc::SYS_listen, &[], if can_ask { ASK_KEEPER } else { DENIED });
        for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
            program.on(call, &[(flags, libc::MSG_FASTOPEN, libc::MSG_FASTOPEN)], DENIED);
        }
    }
}
