// Makes one system call that no shell can, and exits with 0 if it worked.
//   calls truncate|empty|unix|abstract NAME      calls tcp|mptcp|fastopen PORT      calls listen|ring|own-socket NAME
#include <arpa/inet.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { MULTIPATH_TCP = 262 };

static int attempt(const char *call, const char *name) {
	struct sockaddr_in port = {AF_INET, htons(atoi(name)), {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_un path = {AF_UNIX};
	int is_abstract = !strcmp(call, "abstract");
	strncpy(path.sun_path + is_abstract, name, sizeof path.sun_path - 2);
	socklen_t length = offsetof(struct sockaddr_un, sun_path) + is_abstract + strlen(name);
	if (!strcmp(call, "truncate")) return truncate(name, 0);
	if (!strcmp(call, "empty")) return open(name, O_RDONLY | O_TRUNC);
	if (!strcmp(call, "listen")) return listen(socket(AF_INET, SOCK_STREAM, 0), 1);
	if (!strcmp(call, "tcp")) return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port);
	if (!strcmp(call, "mptcp")) return connect(socket(AF_INET, SOCK_STREAM, MULTIPATH_TCP), (void *)&port, sizeof port);
	if (!strcmp(call, "fastopen")) return sendto(socket(AF_INET, SOCK_STREAM, 0), "x", 1, MSG_FASTOPEN, (void *)&port, sizeof port);
	if (!strcmp(call, "ring")) return syscall(SYS_io_uring_setup, 1, (char[120]){0});
	if (!strcmp(call, "own-socket")) {
		int server = socket(AF_UNIX, SOCK_STREAM, 0);
		if (bind(server, (void *)&path, length) || listen(server, 1)) return -1;
	}
	return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&path, length);
}

int main(int count, char **words) { return count != 3 || attempt(words[1], words[2]) < 0; }
