#include "transpose/file_passing.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

template <class Result>
Result checked_call(Result result, std::string_view call) {
  if (result >= 0) return result;
  fail<CommunicationError>("Cannot pass memory to another rank: {} failed: {}.", call, system_message());
}

struct SocketName {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t length = sizeof address;

  [[nodiscard]] sockaddr* generic() { return reinterpret_cast<sockaddr*>(&address); }
};

// The kernel picks a name that is in no folder, so nothing is left behind.
Descriptor open_socket(SocketName& name) {
  Descriptor made(checked_call(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  checked_call(bind(made.number(), name.generic(), sizeof(sa_family_t)), "bind");
  checked_call(getsockname(made.number(), name.generic(), &name.length), "getsockname");
  return made;
}

// One byte, with room for one descriptor beside it.
struct Datagram {
  explicit Datagram(SocketName& name) {
    header.msg_name = name.generic();
    header.msg_namelen = name.length;
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

void send_file(const Descriptor& socket, SocketName receiver, int file) {
  Datagram datagram(receiver);
  cmsghdr* const rights = CMSG_FIRSTHDR(&datagram.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof file);
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  checked_call(sendmsg(socket.number(), &datagram.header, 0), "sendmsg");
}

// Any process of the machine can send to the socket, but none can take the sender's name.
Descriptor receive_file(const Descriptor& socket, const SocketName& sender) {
  SocketName source;
  Datagram datagram(source);
  checked_call(recvmsg(socket.number(), &datagram.header, MSG_CMSG_CLOEXEC), "recvmsg");
  int number = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&datagram.header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  Descriptor file(number);
  if (number < 0 || !std::ranges::equal(source.address.sun_path, sender.address.sun_path))
    fail<CommunicationError>("Cannot pass memory to another rank: its file descriptor did not arrive.");
  return file;
}

}  // namespace

std::vector<Descriptor> share_files(const Communicator& node, const Descriptor& mine) {
  std::vector<Descriptor> files(node.size());
  const std::vector<int> numbers = node.gather(mine.number());
  if (std::ranges::max(numbers) < 0) return files;
  SocketName name;
  const Descriptor socket = together(node, [&] { return open_socket(name); });
  const std::vector<SocketName> names = node.gather(name);
  // A socket holds only a few datagrams, so each gets one at a time.
  for (int distance = 1; distance < node.size(); ++distance) {
    const int sender = (node.rank() + node.size() - distance) % node.size();
    together(node, [&] {
      if (mine.is_open()) send_file(socket, names[(node.rank() + distance) % node.size()], mine.number());
    });
    together(node, [&] {
      if (numbers[sender] >= 0) files[sender] = receive_file(socket, names[sender]);
    });
  }
  return files;
}

}  // namespace weft
