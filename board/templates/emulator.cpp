// Plays a terminal's bytes to a board's rx pin, and reads its tx pin back into bytes.
// Arguments: the terminal's descriptor, the clock in Hz, the baud rate, and the idle levels of the button and
// the busy LED. It ends when standard input closes.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <string>

#include "Vcore.h"

using Clock = std::chrono::steady_clock;

// The clock stops once the line is quiet and either the board is idle or no host has asked after it.
constexpr long BATCH_CYCLES = 2048, QUIET_CYCLES = 1 << 16;
constexpr std::chrono::milliseconds PATIENCE{500};

int main(int, char **argv) {
  const int terminal = atoi(argv[1]);
  const long hz = atol(argv[2]), baud = atol(argv[3]);
  fcntl(terminal, F_SETFL, O_NONBLOCK);
  Vcore board;
  board.rx = 1;
  board.button = atoi(argv[4]);
  const int unlit = atoi(argv[5]);

  std::deque<bool> to_board;
  std::string to_host;
  // A cycle adds `baud` to a phase, and a bit lasts for `hz` of it.
  long send_phase = 0, read_phase = 0, quiet = 0;
  int bits_read = -1, frame = 0;
  auto last_heard = Clock::now();

  auto cycle = [&] {
    board.oscillator = 0;
    board.eval();
    board.oscillator = 1;
    board.eval();
  };
  for (long k = 0; k < BATCH_CYCLES; k++) cycle();  // out of reset

  for (;;) {
    const bool sleeps = quiet > QUIET_CYCLES && (board.busy == unlit || Clock::now() - last_heard > PATIENCE);
    pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {terminal, POLLIN, 0}};
    poll(ends, 2, sleeps ? -1 : 0);
    if (ends[0].revents) return 0;

    unsigned char bytes[256];
    const long count = to_board.empty() && ends[1].revents ? read(terminal, bytes, sizeof bytes) : 0;
    for (long k = 0; k < count; k++)
      for (int bit = 0; bit < 10; bit++) to_board.push_back((0x200 | bytes[k] << 1) >> bit & 1);
    if (count > 0) last_heard = Clock::now();

    for (long k = 0; k < BATCH_CYCLES; k++) {
      if ((send_phase += baud) >= hz) {
        send_phase -= hz;
        if (!to_board.empty()) {
          board.rx = to_board.front();
          to_board.pop_front();
        }
      }
      cycle();
      quiet = to_board.empty() && board.tx ? quiet + 1 : 0;
      if (bits_read < 0) {
        if (!board.tx) bits_read = frame = 0, read_phase = hz / 2;
      } else if ((read_phase += baud) >= hz) {
        read_phase -= hz;
        frame |= board.tx << bits_read;
        if (++bits_read == 10) {
          if (board.tx) to_host.push_back(char(frame >> 1));  // no stop bit, no byte
          bits_read = -1;
        }
      }
    }
    // As on a wire, what nobody reads is lost.
    if (!to_host.empty()) (void)!write(terminal, to_host.data(), to_host.size());
    to_host.clear();
  }
}
