from .building import Bitstream as Bitstream
from .building import write_bitstream as write_bitstream
from .device import Device as Device
from .emulator import emulated as emulated
