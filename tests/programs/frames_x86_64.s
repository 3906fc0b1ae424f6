# Frames of known shapes, for stacks that a test makes by hand. The labels mark addresses.
	.text
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

function _start
	.cfi_startproc
	.cfi_undefined rip
	call framed
function in_start
	nop
	.cfi_endproc

function framed
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	call by_rbx
function in_framed
	pop %rbp
	.cfi_def_cfa rsp, 8
function leaving_framed
	ret
	.cfi_endproc

# Finds its frame through rbx, as the lazy binder does.
function by_rbx
	.cfi_startproc
	.cfi_def_cfa rbx, 8
	call realigned
function in_by_rbx
	nop
	.cfi_endproc

# As gcc realigns a stack: the CFA is stored at rbp - 8, and the caller's rbp at rbp.
function realigned
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
	.cfi_escape 0x10, 6, 2, 0x76, 0
	call stub
function in_realigned
	nop
	.cfi_endproc

# The linker's rule for a PLT: rsp + 8, and 8 more from an entry's 11th byte on.
	.balign 16
function stub
	.cfi_startproc
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
	.fill 11, 1, 0x90
function late_in_stub
	nop
	.cfi_endproc

# An expression that branches to itself.
function endless
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
	nop
	.cfi_endproc

	nop
function sigreturn
	mov $15, %rax
	syscall
