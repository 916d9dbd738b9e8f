// Self-checking testbench for {{ core.name }}. It plays stimulus.hex through the core's ports, compares every
// result and register read with expected.hex, and prints PASS or FAIL. It is Verilog-2005. FAIL ends with
// $stop, or in Icarus with $fatal: there and in Verilator the exit status is not zero.
//
//   $ iverilog -o tb {{ core.name }}_tb.v {{ core.name }}.v && vvp tb
//   $ verilator --binary --top-module {{ core.name }}_tb {{ core.name }}_tb.v {{ core.name }}.v && obj_dir/V{{ core.name }}_tb
//
// +vcd=FILE writes waveforms. +record prints the records instead of checking them.
`timescale 1ns / 1ps

module {{ core.name }}_tb;
  // A line of stimulus.hex is a command: 4 bits of operation, 28 of argument, 32 of data.
{% for op in ops %}
  localparam [3:0] {{ op.name }} = {{ op.value }};
{% endfor %}

  // A line of expected.hex is a record: a result with tlast in bit {{ records.TLAST_BIT }}, or a register read, which has
  // the word above a count of refused accesses above the tag 8'h{{ "%02x" % records.READ_TAG }}.
  localparam RECORD_BITS = {{ 32 * codec.result_words }}, BEAT_BITS = {{ 8 * codec.beat_bytes }}, BEAT_WORDS = {{ codec.beat_words }}, ADDRESS_BITS = {{ address_bits }};
  localparam RESULT_BEATS = {{ codec.result_beats }}, RESULT_BEAT_BITS = {{ 32 * codec.result_beat_words }};

  reg clk = 0, rst = 0;
{% for name, port in port_list.items() %}
  {{ "reg" if name in inputs else "wire" }} {{ "[%d:0] " % (port.shape - 1) if port.shape > 1 }}{{ name }}{{ " = 0" if name in inputs }};
{% endfor %}

  {{ core.name }} core (
    .clk(clk),
    .rst(rst){% for name in port_list %},
    .{{ name }}({{ name }}){% endfor %}

  );

  wire unknown_output = ^{ {{- port_list | reject("in", inputs) | join(", ") | wordwrap(90, wrapstring="\n      ") -}} } === 1'bx;

  integer stimulus, expected, checked = 0;
  reg recording;
  reg [RESULT_BEATS*RESULT_BEAT_BITS-1:0] result;
  integer result_beats = 0;

  // What each request channel is to carry, and from which cycle on. Once that is taken, it carries junk.
  reg aw_stands = 0, w_stands = 0, ar_stands = 0, aw_taken, w_taken, ar_taken, overlaps = 0;
  reg [ADDRESS_BITS-1:0] aw_payload, ar_payload;
  reg [31:0] w_payload, word_read, unanswered = 0;
  reg [63:0] aw_due, w_due;
  reg [15:0] lags = 0;
  reg [3:0] reading;  // what the word of the next read is for: READ, LAP to measure it, or POLL

  reg [63:0] command, cycle = 0, lap_began = 0, last_progress = 0;
  reg [31:0] data, patience = 0, noise = 1, results = 0;
  reg [23:0] refusals = 0;
  reg [15:0] stalls = 0;
  reg [32*BEAT_WORDS-1:0] beat = 0, junk;
  reg [RECORD_BITS-1:0] record, wanted;
  reg [8*1000-1:0] vcd;

  task fail(input [8*48-1:0] reason);
    begin
      $display("FAIL: %0s at cycle %0d", reason, cycle);
`ifdef __ICARUS__
      $fatal(1);  // its $stop would wait at a prompt
`else
      $stop;
      $finish;
`endif
    end
  endtask

  task check;
    if (recording) $display("= %h", record);
    else if ($fscanf(expected, "%h", wanted) != 1) fail("expected.hex ends too soon");
    else if (record === wanted) checked = checked + 1;
    else begin
      $display("line %0d of expected.hex is %h, but the core gave %h", checked + 1, wanted, record);
      fail("a wrong answer");
    end
  endtask

  task report(input [7:0] tag, input [23:0] count, input [31:0] value);
    begin
      record = 0;
      record[63:0] = {value, count, tag};
      check;
    end
  endtask

  task measure(input [63:0] value);
    if (recording) report({{ records.MEASURE_TAG }}, value[55:32], value[31:0]);
  endtask

  task lap;
    begin
      measure(cycle - lap_began);
      lap_began = cycle;
    end
  endtask

  task stir;
    begin
      noise = noise ^ noise << 13;
      noise = noise ^ noise >> 17;
      noise = noise ^ noise << 5;
    end
  endtask

  task take_beat;
    begin
      result[RESULT_BEAT_BITS*result_beats+:RESULT_BEAT_BITS] = m_axis_tdata;
      result_beats = result_beats + 1;
      if (result_beats < RESULT_BEATS) result[{{ records.STRAY_BIT }}] = result[{{ records.STRAY_BIT }}] | m_axis_tlast;
      else begin
        record = result[RECORD_BITS-1:0];
        record[{{ records.STRAY_BIT }}] = record[{{ records.STRAY_BIT }}] | (|(result >> RECORD_BITS));
        record[{{ records.TLAST_BIT }}] = record[{{ records.TLAST_BIT }}] | m_axis_tlast;
        check;
        results = results + 1;
        result_beats = 0;
        last_progress = cycle;
      end
    end
  endtask

  task take_responses;
    begin
      if (s_axil_bvalid && s_axil_bready) begin
        unanswered = unanswered - 1;
        if (s_axil_bresp != 0) refusals = refusals + 1;
      end
      if (s_axil_rvalid && s_axil_rready) begin
        unanswered = unanswered - 1;
        if (s_axil_rresp != 0) refusals = refusals + 1;
        word_read = s_axil_rdata;
        if (reading == LAP) measure({32'b0, word_read});
        if (reading == READ) report({{ records.READ_TAG }}, refusals, word_read);
      end
    end
  endtask

  task make_offers;
    begin
      if (aw_stands && aw_due == cycle) {s_axil_awaddr, s_axil_awvalid} = {aw_payload, 1'b1};
      if (w_stands && w_due == cycle) {s_axil_wdata, s_axil_wvalid} = {w_payload, 1'b1};
      if (ar_stands) {s_axil_araddr, s_axil_arvalid} = {ar_payload, 1'b1};
    end
  endtask

  // One clock cycle. Inputs change, and outputs are read, while the clock is low.
  task tick;
    begin
      if (unanswered != 0) take_responses;
      if (m_axis_tvalid && m_axis_tready && !rst) take_beat;
      aw_taken = s_axil_awvalid && s_axil_awready;
      w_taken = s_axil_wvalid && s_axil_wready;
      ar_taken = s_axil_arvalid && s_axil_arready;
      #5 clk = 1;
      #5 clk = 0;
      stir;
      {m_axis_tready, s_axil_bready, s_axil_rready} = {3{noise[7:0] >= stalls[15:8]}};
      cycle = cycle + 1;
      if (aw_taken) {aw_stands, s_axil_awvalid, s_axil_awaddr} = {2'b0, ~aw_payload};
      if (w_taken) {w_stands, s_axil_wvalid, s_axil_wdata} = {2'b0, ~w_payload};
      if (ar_taken) {ar_stands, s_axil_arvalid, s_axil_araddr} = {2'b0, ~ar_payload};
      if (unanswered != 0) make_offers;
      if (unknown_output) fail("an unknown value on an output");
      if (cycle - last_progress > {32'b0, patience}) fail("a hang");
    end
  endtask

  task await_answer;
    begin
      unanswered = unanswered + 1;
      make_offers;
      while (unanswered != 0 && !overlaps) tick;
    end
  endtask

  task read_word(input [3:0] purpose);
    begin
      while (ar_stands) tick;
      {ar_stands, ar_payload, reading} = {1'b1, command[ADDRESS_BITS+31:32], purpose};
      await_answer;
    end
  endtask

  initial begin
    if ($value$plusargs("vcd=%s", vcd)) begin
      $dumpfile({"", vcd});  // the literal makes it a string for strict SystemVerilog tools
      $dumpvars(0, core);
    end
    recording = $test$plusargs("record") != 0;
    stimulus = $fopen("stimulus.hex", "r");
    if (stimulus == 0) fail("stimulus.hex cannot be opened");
    if (!recording) begin
      expected = $fopen("expected.hex", "r");
      if (expected == 0) fail("expected.hex cannot be opened");
    end
    s_axil_wstrb = 15;

    forever begin
      if ($fscanf(stimulus, "%h", command) != 1) fail("stimulus.hex ends too soon");
      data = command[31:0];
      last_progress = cycle;
      case (command[63:60])
        WRITE: begin
          lap_began = cycle;
          while (aw_stands || w_stands) tick;
          {aw_stands, w_stands, aw_payload, w_payload} = {2'b11, command[ADDRESS_BITS+31:0]};
          aw_due = cycle + {56'b0, lags[7:0]};
          w_due = cycle + {56'b0, lags[15:8]};
          await_answer;
        end
        READ: read_word(data[0] ? LAP : READ);
        POLL: begin
          word_read = 0;
          while ((word_read & data) == 0) read_word(POLL);
        end
        OVERLAP: begin
          while (unanswered != 0) tick;
          {overlaps, lags} = {command[32], data[15:0]};
        end
        PUSH: begin
          beat = beat >> 32;
          beat[32*BEAT_WORDS-1-:32] = data;
        end
        SEND: begin
          stir;
          while (noise[7:0] < stalls[7:0]) begin
            junk = {BEAT_WORDS{noise}};
            {s_axis_tdata, s_axis_tlast} = {junk[BEAT_BITS-1:0], noise[31]};
            tick;
            stir;
          end
          {s_axis_tdata, s_axis_tlast, s_axis_tvalid} = {beat[BEAT_BITS-1:0], command[32], 1'b1};
          while (!s_axis_tready) tick;
          tick;
          s_axis_tvalid = 0;
        end
        WAIT: begin
          while (!irq) tick;
          lap;
          results = 0;
        end
        LAP: lap;
        COLLECT: begin
          while (results < data) tick;
          results = 0;
        end
        IDLE: repeat (data) tick;
        RESET: begin
          rst = 1;
          tick;
          rst = 0;
          result_beats = 0;
        end
        STALLS: stalls = data[15:0];
        STROBES: s_axil_wstrb = data[3:0];
        PATIENCE: patience = data;
        END: begin
          if (!recording) begin
            if ($fscanf(expected, "%h", wanted) == 1) fail("expected.hex has answers left over");
            $display("PASS: %0d answers in %0d cycles", checked, cycle);
          end
          $finish;
          #1;
        end
        default: fail("an unknown command");
      endcase
    end
  end
endmodule
