/* Runs a program under a seccomp filter with the rules that Glove gives an offline guest whose channel is descriptor 3. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALLOW SECCOMP_RET_ALLOW
#define DENY (SECCOMP_RET_ERRNO | EPERM)
#define KILL SECCOMP_RET_KILL_PROCESS

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define UNLESS_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ON(name, action) UNLESS_SKIP(SYS_##name, 1), RETURN(action)
/* Three instructions. */
#define REQUIRE(index, value) LOAD(args[index]), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), RETURN(DENY)

static struct sock_filter rules[] = {
    LOAD(nr),
    ON(socket, DENY), ON(connect, DENY), ON(setsockopt, DENY), ON(getpeername, DENY),
    ON(bind, DENY), ON(listen, DENY), ON(accept, DENY), ON(accept4, DENY),
    ON(io_uring_setup, DENY), ON(io_uring_enter, DENY), ON(io_uring_register, DENY),
    ON(ptrace, DENY), ON(process_vm_readv, DENY), ON(process_vm_writev, DENY),

    ON(pidfd_getfd, KILL), ON(unshare, KILL), ON(setns, KILL), ON(chroot, KILL), ON(pivot_root, KILL),
    ON(mount, KILL), ON(umount2, KILL), ON(fsopen, KILL), ON(fsconfig, KILL), ON(fsmount, KILL), ON(fspick, KILL),
    ON(move_mount, KILL), ON(open_tree, KILL), ON(mount_setattr, KILL), ON(open_by_handle_at, KILL),
    ON(userfaultfd, KILL), ON(fanotify_init, KILL), ON(bpf, KILL), ON(keyctl, KILL), ON(add_key, KILL),
    ON(request_key, KILL), ON(init_module, KILL), ON(finit_module, KILL), ON(delete_module, KILL),
    ON(kexec_load, KILL), ON(kexec_file_load, KILL), ON(reboot, KILL), ON(swapon, KILL), ON(swapoff, KILL),

    UNLESS_SKIP(SYS_getsockname, 4), REQUIRE(0, 3), RETURN(ALLOW),
    UNLESS_SKIP(SYS_getsockopt, 10), REQUIRE(0, 3), REQUIRE(1, SOL_SOCKET), REQUIRE(2, SO_TYPE), RETURN(ALLOW),
    UNLESS_SKIP(SYS_socketpair, 4), REQUIRE(0, AF_UNIX), RETURN(ALLOW),
    UNLESS_SKIP(SYS_ioctl, 5), LOAD(args[1]), UNLESS_SKIP(TIOCSTI, 1), RETURN(KILL), UNLESS_SKIP(TIOCLINUX, 1), RETURN(KILL),
    RETURN(ALLOW),
};

int main(int argc, char **argv) {
    struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
    if (argc > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        execvp(argv[1], argv + 1);
    perror("offline");
    return 1;
}
