// Models of the two ECP5 blocks that Yosys ships only as black boxes, in the modes that it maps to.
// They serve the netlist check alone.
{% macro pins(name, count) %}{% for bit in range(count - 1, -1, -1) %}{{ name }}{{ bit }}{{ ", " if bit }}{% endfor %}{% endmacro %}

module MULT18X18D (
  input {{ pins("A", 18) }}, {{ pins("B", 18) }}, {{ pins("C", 18) }},
  input SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, CLK0, CE0, RST0,
  output {{ pins("P", 36) }}
);
  parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE", REG_OUTPUT_CLK = "NONE";
  wire [18:0] a = {SIGNEDA & A17, {{ pins("A", 18) }}}, b = {SIGNEDB & B17, {{ pins("B", 18) }}};
  reg [18:0] a_held = 0, b_held = 0;
  reg [35:0] p_held = 0;
  wire [35:0] p = $signed(REG_INPUTA_CLK == "NONE" ? a : a_held) * $signed(REG_INPUTB_CLK == "NONE" ? b : b_held);
  always @(posedge CLK0) if (CE0) {a_held, b_held, p_held} <= {a, b, p};
  assign { {{- pins("P", 36) -}} } = REG_OUTPUT_CLK == "NONE" ? p : p_held;
endmodule

// 18 Kib in rows of 9 bits. Widths of 1, 2 and 4 skip each ninth bit. A width of 36 joins both data buses,
// with port A writing and port B reading. Byte enables take the low address pins of a wide port.
module DP16KD (
{% for port in "AB" %}
  input {{ pins("DI" + port, 18) }}, {{ pins("AD" + port, 14) }},
  input CE{{ port }}, OCE{{ port }}, CLK{{ port }}, WE{{ port }}, RST{{ port }}, {{ pins("CS" + port, 3) }},
  output {{ pins("DO" + port, 18) }}{{ "," if port == "A" }}
{% endfor %}
);
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, REGMODE_A = "NOREG", REGMODE_B = "NOREG";
  parameter RESETMODE = "", ASYNC_RESET_RELEASE = "", CSDECODE_A = "", CSDECODE_B = "", GSR = "";
  parameter CLKAMUX = "", CLKBMUX = "", WRITEMODE_A = "", WRITEMODE_B = "";
{% for row in range(64) %}
  parameter [319:0] INITVAL_{{ "%02X" % row }} = 0;
{% endfor %}
  localparam [20479:0] INIT = { {%- for row in range(63, -1, -1) %}INITVAL_{{ "%02X" % row }}{{ ", " if row }}{% endfor %}};

  reg [8:0] bytes [0:2047];
  reg [20479:0] init = INIT;
  integer i;
  initial for (i = 0; i < 2048; i = i + 1) bytes[i] = init[i / 2 * 20 + i % 2 * 9 +: 9];

  function [35:0] read(input [13:0] address, input integer width);
    case (width)
      36: read = {bytes[{address[13:5], 2'd3}], bytes[{address[13:5], 2'd2}],
                  bytes[{address[13:5], 2'd1}], bytes[{address[13:5], 2'd0}]};
      18: read = {bytes[{address[13:4], 1'd1}], bytes[{address[13:4], 1'd0}]};
      9: read = bytes[address[13:3]];
      default: read = bytes[address[13:3]] >> address[2:0] / width * width;
    endcase
  endfunction

  task write(input [13:0] address, input integer width, input [35:0] data);
    integer k;
    if (width < 9)
      for (k = 0; k < width; k = k + 1) bytes[address[13:3]][address[2:0] / width * width + k] <= data[k];
    else
      for (k = 0; k < width / 9; k = k + 1)
        if (width == 9 || address[k]) bytes[address[13:3] / (width / 9) * (width / 9) + k] <= data[9 * k +: 9];
  endtask

  wire [35:0] data_A = { {{- pins("DIB", 18) }}, {{ pins("DIA", 18) -}} }, data_B = data_A >> 18;
{% for port in "AB" %}
  wire [13:0] address_{{ port }} = { {{- pins("AD" + port, 14) -}} };
  reg [35:0] read_{{ port }} = 0, held_{{ port }} = 0;
  wire [35:0] out_{{ port }} = REGMODE_{{ port }} == "NOREG" ? read_{{ port }} : held_{{ port }};
  always @(posedge CLK{{ port }}) begin
    if (CE{{ port }} && WE{{ port }}) write(address_{{ port }}, DATA_WIDTH_{{ port }}, data_{{ port }});
    if (RST{{ port }}) read_{{ port }} <= 0;
    else if (CE{{ port }} && !WE{{ port }}) read_{{ port }} <= read(address_{{ port }}, DATA_WIDTH_{{ port }});
    if (OCE{{ port }}) held_{{ port }} <= read_{{ port }};
  end
{% endfor %}
  assign { {{- pins("DOB", 18) }}, {{ pins("DOA", 18) -}} } = DATA_WIDTH_B == 36 ? out_B : {out_B[17:0], out_A[17:0]};
endmodule
