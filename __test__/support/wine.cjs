// Preloaded into Pi under Wine 8, which refuses the socket options that time keep-alives, and so fails each connection.
process.binding("tcp_wrap").TCP.prototype.setKeepAlive = () => 0;
