// A PicoRV32 at its quickest (one-cycle multiplier, barrel shifter, RAM with no wait state) and some cores.
// RAM is at 0. A word written to 0x10000000 is printed, and a read there gives the cycle count.
// Core k is at 0x40000000 + (k << 24). Its streams are left unconnected.
module system (input clk);
  reg [31:0] cycle = 0;
  wire rst = cycle < 4;
  always @(posedge clk) cycle <= cycle + 1;

  wire trap, valid, soon_reads, soon_writes, bus_ready;
  wire [31:0] address, written, soon_address, soon_written, bus_word;
  wire [3:0] strobes, soon_strobes;
  reg [31:0] ram[0:32767], ram_word;
  wire on_bus = address[30];
  initial $readmemh("program.hex", ram);

  picorv32 #(.ENABLE_FAST_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .STACKADDR(32'h20000)) processor (
    .clk(clk), .resetn(!rst), .trap(trap),
    .mem_valid(valid), .mem_ready(on_bus ? bus_ready : 1'b1), .mem_addr(address), .mem_wdata(written),
    .mem_wstrb(strobes), .mem_rdata(on_bus ? bus_word : ram_word),
    .mem_la_read(soon_reads), .mem_la_write(soon_writes), .mem_la_addr(soon_address),
    .mem_la_wdata(soon_written), .mem_la_wstrb(soon_strobes)
  );

  integer lane;
  always @(posedge clk) begin
    ram_word <= soon_address[28] ? cycle : ram[soon_address[16:2]];
    if (soon_writes && soon_address[31:28] == 1) $display("= %0d", $signed(soon_written));
    for (lane = 0; lane < 4; lane = lane + 1)
      if (soon_writes && soon_address[31:28] == 0 && soon_strobes[lane])
        ram[soon_address[16:2]][8*lane+:8] <= soon_written[8*lane+:8];
  end

  wire awvalid, wvalid, bready, arvalid, rready;
  wire [31:0] awaddr, wdata, araddr;
  wire [3:0] wstrb;
  wire [{{ cores | length - 1 }}:0] awready, wready, bvalid, arready, rvalid;
  wire [1:0] bresp[0:{{ cores | length - 1 }}], rresp[0:{{ cores | length - 1 }}];
  wire [31:0] rdata[0:{{ cores | length - 1 }}];
  wire [1:0] chosen = address[25:24];

  picorv32_axi_adapter adapter (
    .clk(clk), .resetn(!rst),
    .mem_valid(valid && on_bus), .mem_instr(1'b0), .mem_ready(bus_ready), .mem_addr(address),
    .mem_wdata(written), .mem_wstrb(strobes), .mem_rdata(bus_word),
    .mem_axi_awvalid(awvalid), .mem_axi_awready(|awready), .mem_axi_awaddr(awaddr),
    .mem_axi_wvalid(wvalid), .mem_axi_wready(|wready), .mem_axi_wdata(wdata), .mem_axi_wstrb(wstrb),
    .mem_axi_bvalid(|bvalid), .mem_axi_bready(bready),
    .mem_axi_arvalid(arvalid), .mem_axi_arready(|arready), .mem_axi_araddr(araddr),
    .mem_axi_rvalid(|rvalid), .mem_axi_rready(rready), .mem_axi_rdata(rdata[chosen])
  );
{% for name in cores %}
{% set k = loop.index0 %}

  {{ name }} core{{ k }} (
    .clk(clk), .rst(rst), .s_axis_tvalid(1'b0), .m_axis_tready(1'b0),
    .s_axil_awvalid(awvalid && chosen == {{ k }}), .s_axil_awready(awready[{{ k }}]), .s_axil_awaddr(awaddr),
    .s_axil_wvalid(wvalid && chosen == {{ k }}), .s_axil_wready(wready[{{ k }}]), .s_axil_wdata(wdata),
    .s_axil_wstrb(wstrb), .s_axil_bvalid(bvalid[{{ k }}]), .s_axil_bready(bready), .s_axil_bresp(bresp[{{ k }}]),
    .s_axil_arvalid(arvalid && chosen == {{ k }}), .s_axil_arready(arready[{{ k }}]), .s_axil_araddr(araddr),
    .s_axil_rvalid(rvalid[{{ k }}]), .s_axil_rready(rready), .s_axil_rresp(rresp[{{ k }}]), .s_axil_rdata(rdata[{{ k }}])
  );
{% endfor %}

  always @(posedge clk) begin
    if (|bvalid && bresp[chosen] != 0 || |rvalid && rresp[chosen] != 0) $fatal(1, "SLVERR at %h", address);
    if (cycle == 5_000_000) $fatal(1, "the program does not end");
    if (trap && !rst) $finish;
  end
endmodule
