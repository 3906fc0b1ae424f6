#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/job.h"
#include "symbols/dwarf/encoding.h"

struct machine {
	const struct line_header *header;
	struct cursor program;
	uint64_t address, column;
	struct line_table_row row;
};

/* Where a machine has stopped. */
enum machine_stop {
	AT_ROW,
	AT_SEQUENCE_END,
	AT_PROGRAM_END,
	NOT_STOPPED
};

static struct machine start_sequence(const struct line_header *header, struct cursor program)
{
	return (struct machine){header, program, .row = {.file = 1, .line = 1}};
}

static enum machine_stop run_extended(struct machine *machine)
{
	struct cursor operands = cursor_split(&machine->program, read_uleb(&machine->program));
	uint8_t opcode = read_byte(&operands);

	if (opcode == DW_LNE_set_address)
		machine->address = read_sized(&operands, cursor_left(&operands));
	return opcode == DW_LNE_end_sequence ? AT_SEQUENCE_END : NOT_STOPPED;
}

static inline enum machine_stop run_standard(struct machine *machine, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	struct cursor *program = &machine->program;

	switch (opcode) {
	case DW_LNS_copy:
		return AT_ROW;
	case DW_LNS_advance_pc:
		machine->address += read_uleb(program) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)read_leb128(program, true);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)read_uleb(program);
		break;
	case DW_LNS_set_column:
		machine->column = read_uleb(program);
		break;
	case DW_LNS_const_add_pc:
		machine->address += (uint64_t)((255U - header->opcode_base) / header->line_range) *
				    header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += cursor_u16(program);
		break;
	default:
		for (unsigned left = header->operand_counts[opcode - 1]; left; left--)
			read_uleb(program);
	}
	return NOT_STOPPED;
}

static inline enum machine_stop run_special(struct machine *machine, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	unsigned step = (unsigned)opcode - header->opcode_base;

	machine->address += (uint64_t)(step / header->line_range) * header->instruction_size;
	machine->row.line += (uint32_t)header->line_base + step % header->line_range;
	return AT_ROW;
}

static enum machine_stop run(struct machine *machine)
{
	enum machine_stop stop = NOT_STOPPED;

	while (stop == NOT_STOPPED && cursor_left(&machine->program)) {
		uint8_t opcode = read_byte(&machine->program);

		if (opcode >= machine->header->opcode_base)
			stop = run_special(machine, opcode);
		else if (opcode)
			stop = run_standard(machine, opcode);
		else
			stop = run_extended(machine);
	}
	return stop == NOT_STOPPED ? AT_PROGRAM_END : stop;
}

void line_table_visit(const struct line_header *header, line_visitor *visit, void *context)
{
	struct machine machine = start_sequence(header, header->program);
	size_t steps = 0;

	for (enum machine_stop stop; (stop = run(&machine)) != AT_PROGRAM_END;) {
		job_poll_at(steps++);
		if (stop == AT_ROW)
			visit(context, machine.row, machine.column);
		else
			machine = start_sequence(header, machine.program);
	}
}

/* Marks the rows of one sequence. Of several rows at one address, the last counts. */
static enum machine_stop mark_rows(struct pool *pool, struct line_table *table,
				   struct machine *machine, size_t spacing)
{
	size_t first = table->marks.count, unmarked = 0;
	enum machine_stop stop;

	for (size_t steps = 0; (stop = run(machine)) == AT_ROW; steps++) {
		struct line_mark mark = {machine->row, machine->program.at};

		job_poll_at(steps + 1);
		if (table->marks.count > first &&
		    *vec_last(&table->addresses) == machine->address) {
			*vec_last(&table->marks) = mark;
		} else if (table->marks.count == first || ++unmarked >= spacing) {
			vec_push(pool, &table->addresses, machine->address);
			vec_push(pool, &table->marks, mark);
			unmarked = 0;
		}
	}
	return stop;
}

struct line_table *line_table_read(struct pool *pool, const struct debug_file *file,
				   const struct line_header *header, size_t spacing)
{
	SCRATCH_POOL(scratch, pool);
	struct line_table *table = pool_new(pool, struct line_table);
	struct machine machine = start_sequence(header, header->program);
	range_vec sequences = {0};
	size_t first = 0;

	table->header = header;
	vec_push(pool, &table->sequence_starts, 0);
	while (mark_rows(pool, table, &machine, spacing) == AT_SEQUENCE_END) {
		job_poll();
		if (table->marks.count > first &&
		    debug_file_has_code(file, table->addresses.items[first], machine.address)) {
			vec_push(scratch, &sequences,
				 (struct range){table->addresses.items[first], machine.address,
						(uint32_t)sequences.count});
			first = table->marks.count;
			vec_push(pool, &table->sequence_starts, (uint32_t)first);
		}
		table->marks.count = table->addresses.count = first;
		machine = start_sequence(header, machine.program);
	}
	table->marks.count = table->addresses.count = first;
	vec_trim(pool, &table->addresses);
	vec_trim(pool, &table->marks);
	table->sequences = range_map_build(pool, &sequences, FIRST_RANGE_WINS);
	return table;
}

bool line_table_find(const struct line_table *table, uint64_t address, struct line_table_row *out)
{
	uint32_t sequence = range_map_get(&table->sequences, address);

	if (sequence == NO_ID)
		return false;
	const uint32_t *start = &table->sequence_starts.items[sequence];
	size_t below = count_up_to(table->addresses.items + start[0], start[1] - start[0], address);

	if (!below)
		return false;
	size_t place = start[0] + below - 1;
	struct machine machine = {table->header, table->header->program,
				  table->addresses.items[place],
				  .row = table->marks.items[place].row};
	/* A damaged program can lower the address, and would then be run far past the next mark. */
	if (place + 1 < start[1])
		machine.program.end = table->marks.items[place + 1].after;
	machine.program.at = table->marks.items[place].after;
	do
		*out = machine.row;
	while (run(&machine) == AT_ROW && machine.address <= address);
	return true;
}
