// Frames of known shapes, for stacks that a test makes by hand. The labels mark addresses.
	.text
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm

// No information, as in the dynamic loader.
function _start
	bl outer
function in_start
	nop

// Signs its return address, and keeps its frame record in the middle of its frame.
function outer
	.cfi_startproc
	hint #25
	.cfi_negate_ra_state
	sub sp, sp, #64
	stp x29, x30, [sp, #16]
	add x29, sp, #16
	.cfi_def_cfa_offset 64
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	bl middle
function in_outer
	nop
	.cfi_endproc

// Signs with the other key, and has a frame of varying size.
function middle
	.cfi_startproc
	.cfi_b_key_frame
	hint #27
	.cfi_negate_ra_state
	stp x29, x30, [sp, #-16]!
	mov x29, sp
	.cfi_def_cfa x29, 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	sub sp, sp, x0
	bl leaf
function in_middle
	nop
	.cfi_endproc

function leaf
	.cfi_startproc
	nop
function in_leaf
	ret
	.cfi_endproc

	nop
function sigreturn
	mov x8, #139
	svc #0
