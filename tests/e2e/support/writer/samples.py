"""The fields of a sample, and the trailer of other records."""
import functools
from dataclasses import dataclass

from .events import BranchType, Field, ReadFormat
from .packer import padded

KERNEL_CONTEXT, USER_CONTEXT, DEFERRED_CONTEXT = -128, -512, -640
ABI_64 = 2
SAMPLE_ORDER = tuple("""IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW
    BRANCH_STACK REGS_USER STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION REGS_INTR PHYS_ADDR
    CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE AUX""".split())
TRAILER_ORDER = "TID", "TIME", "ID", "STREAM_ID", "CPU", "IDENTIFIER"
# In fields that nothing should read. As a count or an address it gives a wrong answer at once.
FILLER = 0x0badf00d0badf00d


@functools.cache
def _names(fields, order):
    return [name for name in order if fields & Field[name]]


@dataclass(frozen=True)
class Branch:
    source: int
    target: int
    cycles: int = 0
    mispredicted: bool = False


@dataclass
class Values:
    """What a record says. Its event's `fields` decide which of these are written."""

    event: object
    id: int
    pid: int
    tid: int
    time: int
    cpu: int = 0
    ip: int = 0
    period: int = 0
    chain: tuple = ()
    branches: tuple = ()
    read: tuple = ()
    raw: bytes = b""
    registers: dict = None
    stack: bytes = b""

    def sampler(self, pack):
        """A function from a time to a sample's body. The timeless fields are packed once."""
        fields = {name: self._field(pack, name) for name in _names(self.event.fields, SAMPLE_ORDER)}
        timed = fields.keys() & {"TIME", "READ"}

        def sample(time):
            self.time = time
            for name in timed:
                fields[name] = self._field(pack, name)
            return b"".join(fields.values())

        return sample

    def trailer(self, pack):
        names = _names(self.event.fields, TRAILER_ORDER) * ("sample_id_all" in self.event.flags)
        return b"".join([self._field(pack, name) for name in names])

    def _field(self, pack, name):
        match name:
            case "TIME":
                return pack("Q", self.time % 2**64)
            case "IDENTIFIER" | "ID" | "STREAM_ID":
                return pack("Q", self.id)
            case "IP" | "PERIOD":
                return pack("Q", getattr(self, name.lower()) % 2**64)
            case "TID":
                return pack("ii", self.pid, self.tid)
            case "CPU":
                return pack("II", self.cpu, 0)
            case "READ":
                return pack.words(self._read_words())
            case "CALLCHAIN":
                return pack.counted_words(self.chain)
            case "RAW":
                size = len(padded(bytes(4) + self.raw)) - 4
                return padded(pack("I", size) + self.raw)
            case "BRANCH_STACK":
                return self._branch_stack(pack)
            case "REGS_USER":
                return pack.words(self._registers(self.event.user_registers))
            case "REGS_INTR":
                return pack.words(self._registers(self.event.interrupt_registers))
            case "STACK_USER":
                room = padded(self.stack, 64)
                return pack("Q", len(room)) + (room and room + pack("Q", len(self.stack)))
            case "AUX":
                return pack.words([8, FILLER])
        return pack("Q", FILLER)

    def _read_words(self):
        layout = self.event.read_format
        times = [self.time for bit in (ReadFormat.TIME_ENABLED, ReadFormat.TIME_RUNNING)
                 if layout & bit]
        counters = [[value, *([number] if layout & ReadFormat.ID else []),
                     *([0] if layout & ReadFormat.LOST else [])] for number, value in self.read]
        if layout & ReadFormat.GROUP:
            return [len(counters), *times, *sum(counters, [])]
        value, *rest = counters[0]
        return [value, *times, *rest]

    def _branch_stack(self, pack):
        layout = self.event.branch_type
        data = pack("Q", len(self.branches))
        if layout & BranchType.HW_INDEX:
            data += pack("Q", FILLER)
        for branch in self.branches:
            data += pack.words([branch.source, branch.target]) + pack.bit_fields(
                (0, 1, branch.mispredicted), (1, 1, not branch.mispredicted),
                (4, 16, branch.cycles))
        if layout & BranchType.COUNTERS:
            data += pack.words([FILLER] * len(self.branches))
        return data

    def _registers(self, mask):
        if self.registers is None:
            return [0]
        return [ABI_64, *(self.registers.get(bit, 0) for bit in range(64) if mask >> bit & 1)]
