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

  // A line of expected.hex is a record: m_axis_tdata with tlast in bit {{ records.TLAST_BIT }}, or a register read, which has
  // the word above a count of refused accesses above the tag 8'h{{ "%02x" % records.READ_TAG }}.
  localparam RECORD_BITS = {{ 32 * codec.result_words }}, BEAT_BITS = {{ 8 * codec.beat_bytes }}, BEAT_WORDS = {{ codec.beat_words }}, ADDRESS_BITS = {{ address_bits }};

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
  reg recording, address_taken, data_taken;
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

  // One clock cycle. Inputs change, and outputs are read, while the clock is low.
  task tick;
    begin
      if (m_axis_tvalid && m_axis_tready && !rst) begin
        record = m_axis_tdata;
        record[{{ records.TLAST_BIT }}] = record[{{ records.TLAST_BIT }}] | m_axis_tlast;
        check;
        results = results + 1;
        last_progress = cycle;
      end
      #5 clk = 1;
      #5 clk = 0;
      stir;
      {m_axis_tready, s_axil_bready, s_axil_rready} = {3{noise[7:0] >= stalls[15:8]}};
      cycle = cycle + 1;
      if (unknown_output) fail("an unknown value on an output");
      if (cycle - last_progress > {32'b0, patience}) fail("a hang");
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
          {s_axil_awaddr, s_axil_wdata, s_axil_awvalid, s_axil_wvalid} = {command[ADDRESS_BITS+31:0], 2'b11};
          lap_began = cycle;
          while (!(s_axil_bvalid && s_axil_bready)) begin
            {address_taken, data_taken} = {s_axil_awready, s_axil_wready};
            tick;
            if (address_taken) s_axil_awvalid = 0;
            if (data_taken) s_axil_wvalid = 0;
          end
          if (s_axil_bresp != 0) refusals = refusals + 1;
          tick;
        end
        READ: begin
          {s_axil_araddr, s_axil_arvalid} = {command[ADDRESS_BITS+31:32], 1'b1};
          while (!(s_axil_rvalid && s_axil_rready)) begin
            address_taken = s_axil_arready;
            tick;
            if (address_taken) s_axil_arvalid = 0;
          end
          if (s_axil_rresp != 0) refusals = refusals + 1;
          if (data[0]) measure({32'b0, s_axil_rdata});
          else report({{ records.READ_TAG }}, refusals, s_axil_rdata);
          tick;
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
