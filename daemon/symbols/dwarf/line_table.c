#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/job.h"
#include "symbols/dwarf/encoding.h"

struct machine {
	struct pool *pool, *scratch;
	const struct debug_file *file;
	const struct line_header *header;
	struct cursor program;
	struct line_table *table;
	range_vec sequences;
	size_t first_row; /* of the present sequence */
	uint64_t address, column;
	struct line_table_row row;
	line_visitor *visit; /* if set, it gets the rows, and the table none */
	void *context;
};

/* Of several rows at one address the last counts, and a row that says nothing new is left out. */
static inline void add_row(struct machine *machine)
{
	struct line_table *table = machine->table;

	if (machine->visit) {
		machine->visit(machine->context, machine->row, machine->column);
		return;
	}
	if (table->rows.count > machine->first_row) {
		struct line_table_row *last = vec_last(&table->rows);

		if (*vec_last(&table->addresses) == machine->address)
			*last = machine->row;
		if (last->file == machine->row.file && last->line == machine->row.line)
			return;
	}
	vec_push(machine->pool, &table->addresses, machine->address);
	vec_push(machine->pool, &table->rows, machine->row);
}

static void start_sequence(struct machine *machine)
{
	machine->first_row = machine->table->rows.count;
	machine->address = machine->column = 0;
	machine->row = (struct line_table_row){.file = 1, .line = 1};
}

static void end_sequence(struct machine *machine)
{
	struct line_table *table = machine->table;
	size_t first = machine->first_row;

	if (table->rows.count > first &&
	    debug_file_has_code(machine->file, table->addresses.items[first], machine->address)) {
		vec_push(machine->scratch, &machine->sequences,
			 (struct range){table->addresses.items[first], machine->address,
					(uint32_t)machine->sequences.count});
		vec_push(machine->pool, &table->sequence_starts, (uint32_t)table->rows.count);
	} else {
		table->rows.count = table->addresses.count = first;
	}
	start_sequence(machine);
}

static void run_extended(struct machine *machine)
{
	struct cursor operands = cursor_split(&machine->program, read_uleb(&machine->program));
	uint8_t opcode = read_byte(&operands);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address)
		machine->address = read_sized(&operands, cursor_left(&operands));
}

static void run_standard(struct machine *machine, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	struct cursor *program = &machine->program;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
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
}

static void run_special(struct machine *machine, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	unsigned step = (unsigned)opcode - header->opcode_base;

	machine->address += (uint64_t)(step / header->line_range) * header->instruction_size;
	machine->row.line += (uint32_t)header->line_base + step % header->line_range;
	add_row(machine);
}

static void run_program(struct machine *machine)
{
	start_sequence(machine);
	for (size_t step = 0; cursor_left(&machine->program); step++) {
		uint8_t opcode = read_byte(&machine->program);

		job_poll_at(step);
		if (opcode >= machine->header->opcode_base)
			run_special(machine, opcode);
		else if (opcode)
			run_standard(machine, opcode);
		else
			run_extended(machine);
	}
}

void line_table_visit(struct pool *scratch, const struct debug_file *file,
		      const struct line_header *header, line_visitor *visit, void *context)
{
	struct line_table empty = {0};

	run_program(&(struct machine){scratch, scratch, file, header, header->program, &empty,
				      .visit = visit, .context = context});
}

struct line_table *line_table_read(struct pool *pool, const struct debug_file *file,
				   const struct line_header *header)
{
	SCRATCH_POOL(scratch, pool);
	struct line_table *table = pool_new(pool, struct line_table);
	struct machine machine = {pool, scratch, file, header, header->program, .table = table};

	vec_push(pool, &table->sequence_starts, 0);
	run_program(&machine);
	vec_trim(pool, &table->addresses);
	vec_trim(pool, &table->rows);
	table->sequences = range_map_build(pool, &machine.sequences, FIRST_RANGE_WINS);
	return table;
}

const struct line_table_row *line_table_find(const struct line_table *table, uint64_t address)
{
	uint32_t sequence = range_map_get(&table->sequences, address);

	if (sequence == NO_ID)
		return NULL;
	const uint32_t *start = &table->sequence_starts.items[sequence];
	size_t below = count_up_to(table->addresses.items + start[0], start[1] - start[0], address);

	return below ? &table->rows.items[start[0] + below - 1] : NULL;
}
