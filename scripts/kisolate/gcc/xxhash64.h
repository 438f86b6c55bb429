/* SPDX-License-Identifier: GPL-2.0 */
/* XXH64 with seed 0, which the kCFI ABI hashes type names with. */
#ifndef KISOLATE_GCC_XXHASH64_H
#define KISOLATE_GCC_XXHASH64_H

#include <cstdint>
#include <string>

namespace kisolate
{

class xxhash64
{
public:
	static uint64_t of(const std::string &text)
	{
		return xxhash64(text).digest();
	}

private:
	static constexpr uint64_t p1 = 0x9e3779b185ebca87, p2 = 0xc2b2ae3d27d4eb4f,
				  p3 = 0x165667b19e3779f9, p4 = 0x85ebca77c2b2ae63,
				  p5 = 0x27d4eb2f165667c5;

	const std::string &text;
	size_t used = 0;

	explicit xxhash64(const std::string &text) : text(text)
	{
	}

	static uint64_t rotate(uint64_t value, int bits)
	{
		return value << bits | value >> (64 - bits);
	}

	static uint64_t mix(uint64_t lane, uint64_t input)
	{
		return rotate(lane + input * p2, 31) * p1;
	}

	bool has(size_t bytes) const
	{
		return text.size() - used >= bytes;
	}

	/* The next bytes, as a little-endian number. */
	uint64_t take(size_t bytes)
	{
		uint64_t value = 0;

		for (size_t i = 0; i < bytes; i++)
			value |= uint64_t(uint8_t(text[used++])) << 8 * i;
		return value;
	}

	uint64_t take_stripes()
	{
		uint64_t lanes[] = { p1 + p2, p2, 0, -p1 };

		while (has(32)) {
			for (uint64_t &lane : lanes)
				lane = mix(lane, take(8));
		}

		uint64_t hash = rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) +
				rotate(lanes[3], 18);

		for (uint64_t lane : lanes)
			hash = (hash ^ mix(0, lane)) * p1 + p4;
		return hash;
	}

	uint64_t digest()
	{
		uint64_t hash = (has(32) ? take_stripes() : p5) + text.size();

		while (has(8))
			hash = rotate(hash ^ mix(0, take(8)), 27) * p1 + p4;
		if (has(4))
			hash = rotate(hash ^ take(4) * p1, 23) * p2 + p3;
		while (has(1))
			hash = rotate(hash ^ take(1) * p5, 11) * p1;

		hash = (hash ^ hash >> 33) * p2;
		hash = (hash ^ hash >> 29) * p3;
		return hash ^ hash >> 32;
	}
};

} // namespace kisolate

#endif /* KISOLATE_GCC_XXHASH64_H */
