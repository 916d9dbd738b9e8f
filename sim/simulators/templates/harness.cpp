// Plays a stimulus file to the core, and writes its records to standard output.
// Built around Verilator's model, or with -DCXXRTL around Yosys's. Arguments: STIMULUS [VCD]
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#ifdef CXXRTL
#include "core.cpp"
#include <cxxrtl/cxxrtl_vcd.h>
static auto &top = *new cxxrtl_design::p_core;
template <size_t N> static void *bits(cxxrtl::value<N> &port) { return port.data; }
template <size_t N> static void *bits(cxxrtl::wire<N> &port) { return port.curr.data; }
static void settle() { top.step(); }
#ifdef WAVES
static cxxrtl::vcd_writer vcd;
static std::ofstream waves;
static void open_waves(const char *path) {
    cxxrtl::debug_items items;
    top.debug_info(&items, nullptr, "");
    vcd.timescale(1, "ns");
    vcd.add_without_memories(items);
    waves.open(path);
}
static void sample(uint64_t time) { vcd.sample(time); waves << vcd.buffer; vcd.buffer.clear(); }
#endif
#else
#include "Vcore.h"
static auto &top = *new Vcore;
template <typename Port> static void *bits(Port &port) { return &port; }
static void settle() { top.eval(); }
#ifdef WAVES
#include <verilated_vcd_c.h>
static auto &vcd = *new VerilatedVcdC;  // never destroyed: at exit, Verilator's own statics go first
static void open_waves(const char *path) {
    Verilated::traceEverOn(true), top.trace(&vcd, 99), vcd.open(path);
    atexit([] { vcd.flush(); });
}
static void sample(uint64_t time) { vcd.dump(time); }
#endif
#endif
#ifndef WAVES
static void open_waves(const char *) {}
static void sample(uint64_t) {}
#endif

// Both simulators keep a port as little-endian words.
#define DEFINE_PORT(name, member, size)                                                \
    static struct {                                                                    \
        void load(const void *from) { memcpy(bits(top.member), from, size); }          \
        void store(void *to) { memcpy(to, bits(top.member), size); }                   \
        void operator=(uint32_t word) { memcpy(bits(top.member), &word, size < 4 ? size : 4); } \
        operator uint32_t() { uint32_t word = 0; memcpy(&word, bits(top.member), size < 4 ? size : 4); return word; } \
    } name;
{% for name, member, size in ports %}
DEFINE_PORT({{ name }}, {{ member }}, {{ size }})
{% endfor %}

enum Op { {{ ops | map(attribute="name") | join(", ") }} };
static const int BEAT_WORDS = {{ codec.beat_words }}, RECORD_WORDS = {{ codec.result_words }};
static const int RESULT_BEATS = {{ codec.result_beats }}, RESULT_BEAT_WORDS = {{ codec.result_beat_words }};
static uint64_t cycle, lap_began, last_progress;
static uint32_t patience, stalls, noise = 1, results, refusals;

static bool stalled(uint32_t chance) {
    noise ^= noise << 13, noise ^= noise >> 17, noise ^= noise << 5;
    return (noise & 255) < (chance & 255);
}

static uint32_t records[4096][RECORD_WORDS], record_count;
static void flush() { fwrite(records, sizeof records[0], record_count, stdout); fflush(stdout); record_count = 0; }
static uint32_t *new_record() { if (record_count == 4096) flush(); return records[record_count++]; }
static void report(uint32_t head, uint32_t value) {
    uint32_t *record = new_record();
    memset(record, 0, sizeof records[0]);
    record[0] = head, record[1] = value;
}

static void measure(uint64_t value) { report({{ records.MEASURE_TAG }} | value >> 32 << {{ records.COUNT_SHIFT }}, value); }
static void lap() { measure(cycle - lap_began), lap_began = cycle; }

static uint32_t result[RESULT_BEATS * RESULT_BEAT_WORDS], result_beats;
static void take_beat() {
    m_axis_tdata.store(result + RESULT_BEAT_WORDS * result_beats);
    bool is_last = ++result_beats == RESULT_BEATS;
    result[0] |= m_axis_tlast << (is_last ? {{ records.TLAST_BIT }} : {{ records.STRAY_BIT }});
    if (!is_last) return;
    for (int word = RECORD_WORDS; word < RESULT_BEATS * RESULT_BEAT_WORDS; word++)
        result[0] |= (result[word] != 0) << {{ records.STRAY_BIT }};
    memcpy(new_record(), result, sizeof records[0]);
    results++, last_progress = cycle, result_beats = 0;
}

static uint32_t unanswered, word_read, overlaps, lags;
static Op reading;  // what the word of the next read is for: READ, LAP to measure it, or POLL
static void take_responses() {
    if (s_axil_bvalid && s_axil_bready) unanswered--, refusals += s_axil_bresp != 0;
    if (s_axil_rvalid && s_axil_rready) {
        unanswered--, refusals += s_axil_rresp != 0, word_read = s_axil_rdata;
        if (reading == LAP) measure(word_read);
        if (reading == READ) report({{ records.READ_TAG }} | refusals << {{ records.COUNT_SHIFT }}, word_read);
    }
}

// What a request channel is to carry, from which cycle on. Once that is taken, it carries junk.
static struct Offer { bool stands; uint32_t payload; uint64_t due; } aw, w, ar;
static const uint32_t ADDRESS_MASK = {{ 2 ** address_bits - 1 }};
static void make_offers() {
    if (aw.stands && aw.due == cycle) s_axil_awaddr = aw.payload, s_axil_awvalid = 1;
    if (w.stands && w.due == cycle) s_axil_wdata = w.payload, s_axil_wvalid = 1;
    if (ar.stands && ar.due == cycle) s_axil_araddr = ar.payload, s_axil_arvalid = 1;
}

static void tick() {
    if (unanswered) take_responses();
    if (m_axis_tvalid && m_axis_tready && !rst) take_beat();
    bool aw_taken = s_axil_awvalid && s_axil_awready, w_taken = s_axil_wvalid && s_axil_wready;
    bool ar_taken = s_axil_arvalid && s_axil_arready;
    sample(10 * cycle), clk = 1, settle();
    sample(10 * cycle + 5), clk = 0, settle();
    if (aw_taken) aw.stands = false, s_axil_awvalid = 0, s_axil_awaddr = aw.payload ^ ADDRESS_MASK;
    if (w_taken) w.stands = false, s_axil_wvalid = 0, s_axil_wdata = ~w.payload;
    if (ar_taken) ar.stands = false, s_axil_arvalid = 0, s_axil_araddr = ar.payload ^ ADDRESS_MASK;
    uint32_t ready = !stalled(stalls >> 8);
    m_axis_tready = ready, s_axil_bready = ready, s_axil_rready = ready;
    if (++cycle - last_progress > patience) {
        flush();
        fprintf(stderr, "FAIL: a hang at cycle %" PRIu64 "\n", cycle);
        exit(1);
    }
    make_offers();
}

static void await_answer() {
    unanswered++, make_offers();
    while (unanswered && !overlaps) tick();
}

static void read_word(uint32_t address, Op purpose) {
    while (ar.stands) tick();
    ar = {true, address, cycle}, reading = purpose, await_answer();
}

int main(int argc, char **argv) {
    std::ifstream stimulus(argv[1], std::ios::binary);
    if (argc > 2) open_waves(argv[2]);
    uint32_t beat[BEAT_WORDS], junk[BEAT_WORDS];
    int pushed = 0;
    s_axil_wstrb = 15, settle();
    for (uint64_t command; stimulus.read(reinterpret_cast<char *>(&command), 8);) {
        uint32_t argument = command >> 32 & 0xFFFFFFF, data = command;
        last_progress = cycle;
        switch (command >> 60) {
        case WRITE:
            for (lap_began = cycle; aw.stands || w.stands;) tick();
            aw = {true, argument, cycle + (lags & 255)}, w = {true, data, cycle + (lags >> 8)}, await_answer();
            break;
        case READ: read_word(argument, data ? LAP : READ); break;
        case POLL: do read_word(argument, POLL); while (!(word_read & data)); break;
        case OVERLAP: while (unanswered) tick(); overlaps = argument, lags = data; break;
        case PUSH: beat[pushed++] = data; break;
        case SEND:
            while (stalled(stalls)) {
                for (auto &word : junk) word = noise;
                s_axis_tdata.load(junk), s_axis_tlast = noise >> 31, tick();
            }
            s_axis_tdata.load(beat), s_axis_tlast = argument, s_axis_tvalid = 1, pushed = 0;
            while (!s_axis_tready) tick();
            tick(), s_axis_tvalid = 0;
            break;
        case WAIT:
            while (!irq) tick();
            lap(), results = 0;
            break;
        case LAP: lap(); break;
        case COLLECT: while (results < data) tick(); results = 0; break;
        case IDLE: while (data--) tick(); break;
        case RESET: rst = 1, tick(), rst = 0, result_beats = 0; break;
        case STALLS: stalls = data; break;
        case STROBES: s_axil_wstrb = data; break;
        case PATIENCE: patience = data; break;
        }
    }
    flush();
}
