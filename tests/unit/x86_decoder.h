/* Tells what the next instruction of a traced child does to memory, for those that kernels use. */
#ifndef PMBENCH_TESTS_X86_DECODER_H
#define PMBENCH_TESTS_X86_DECODER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/user.h>

enum kind {
	OTHER,
	STREAM,
	FLUSH,
	SFENCE,
	PREFETCH,
	LOAD,
	STORE
};

struct instruction {
	enum kind kind;
	uintptr_t address; /* of a flush, a prefetch, a load or a store */
	size_t bytes;
};

/* @code is at a ModRM byte. Returns 0 for a constant, which is relative to the code. */
static uintptr_t operand(const uint8_t *code, unsigned rex, const struct user_regs_struct *r,
			 size_t scale)
{
	const uint64_t registers[] = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
				       r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
				       r->r12, r->r13, r->r14, r->r15 };
	unsigned mod = *code >> 6, base = *code & 7;
	uintptr_t address = 0;
	int32_t far;

	if (mod == 0 && base == 5)
		return 0;
	if (base == 4) {
		unsigned index = (*++code >> 3 & 7) | (rex & 2) << 2;

		address = index == 4 ? 0 : registers[index] << (*code >> 6);
		base = *code & 7;
	}
	memcpy(&far, code + 1, sizeof(far));
	address += registers[base | (rex & 1) << 3];
	return address + (mod == 1 ? (int8_t)code[1] * (intptr_t)scale : mod == 2 ? far : 0);
}

/* @code is at the opcode of an instruction that has the escape 0F, or a prefix in its place. */
static struct instruction decode_move(const uint8_t *code, unsigned rex, size_t bytes, size_t scale,
				      const struct user_regs_struct *registers)
{
	enum kind kind = *code == 0x6f || *code == 0x10 || *code == 0x28   ? LOAD
			 : *code == 0x7f || *code == 0x11 || *code == 0x29 ? STORE
			 : *code == 0xe7 || *code == 0x2b		   ? STREAM
									   : OTHER;

	return (struct instruction){ code[1] < 0xc0 ? kind : OTHER,
				     operand(code + 1, rex, registers, scale), bytes };
}

/* The child is a fork, so its code is at the same addresses here. */
static struct instruction decode(const struct user_regs_struct *registers)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the address of the code */
	const uint8_t *code = (const uint8_t *)registers->rip;
	bool wide = false;
	unsigned rex = 0, variant;

	/* These prefixes hold REX inverted, and the width. EVEX scales a short offset. */
	if (*code == 0xc5)
		return decode_move(code + 2, 0, code[1] & 4 ? 32 : 16, 1, registers);
	if (*code == 0xc4 && (code[1] & 0x1f) == 1)
		return decode_move(code + 3, ~code[1] >> 5 & 3, code[2] & 4 ? 32 : 16, 1,
				   registers);
	if (*code == 0x62 && (code[1] & 7) == 1)
		return decode_move(code + 4, ~code[1] >> 5 & 3, 16U << (code[3] >> 5 & 3),
				   16U << (code[3] >> 5 & 3), registers);
	for (; *code == 0x66 || *code == 0x2e || *code == 0x3e || *code == 0xf3; code++)
		wide |= *code == 0x66;
	if (*code >> 4 == 4)
		rex = *code++;
	if ((*code == 0x8b && rex & 8 && code[1] < 0xc0) || (*code == 0x8a && code[1] < 0xc0))
		return (struct instruction){ LOAD, operand(code + 1, rex, registers, 1),
					     *code == 0x8b ? 8 : 1 };
	if (*code != 0x0f)
		return (struct instruction){ OTHER };
	if ((code[1] == 0xb6 || code[1] == 0xbe) && code[2] < 0xc0)
		return (struct instruction){ LOAD, operand(code + 2, rex, registers, 1), 1 };
	if (code[1] == 0xc3)
		return (struct instruction){ STREAM };
	if (code[1] == 0x18)
		return (struct instruction){ PREFETCH, operand(code + 2, rex, registers, 1) };
	if (code[1] != 0xae)
		return decode_move(code + 1, rex, 16, 1, registers);
	variant = code[2] >> 3 & 7;
	if (code[2] < 0xc0 && (variant == 7 || (variant == 6 && wide)))
		return (struct instruction){ FLUSH, operand(code + 2, rex, registers, 1) };
	return (struct instruction){ code[2] == 0xf8 ? SFENCE : OTHER };
}

#endif
