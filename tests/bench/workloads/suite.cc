// Twenty benchmarks of the standard library, for Google Benchmark.
// With the variable SLOWED set, Sort/4096 does a tenth more work.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

static std::vector<unsigned> numbers(const benchmark::State &state)
{
	std::vector<unsigned> made(static_cast<size_t>(state.range(0)));

	std::generate(made.begin(), made.end(), std::minstd_rand());
	return made;
}

static void sort_copy(std::vector<unsigned> copy)
{
	std::sort(copy.begin(), copy.end());
	benchmark::DoNotOptimize(copy.data());
}

static void Sort(benchmark::State &state)
{
	const auto input = numbers(state);
	const bool is_slowed = std::getenv("SLOWED") && input.size() == 4096;
	unsigned round = 0;

	for (auto _ : state) {
		sort_copy(input);
		if (is_slowed && ++round % 10 == 0)
			sort_copy(input);
	}
}

static void Tree(benchmark::State &state)
{
	const auto input = numbers(state);

	for (auto _ : state) {
		std::map<unsigned, unsigned> counts;

		for (unsigned number : input)
			counts[number]++;
		benchmark::DoNotOptimize(counts);
	}
}

static void Hash(benchmark::State &state)
{
	const auto input = numbers(state);

	for (auto _ : state) {
		std::unordered_set<unsigned> seen(input.begin(), input.end());

		benchmark::DoNotOptimize(seen);
	}
}

static void Print(benchmark::State &state)
{
	const auto input = numbers(state);

	for (auto _ : state) {
		std::string text;

		for (unsigned number : input)
			text += std::to_string(number / 7.0);
		benchmark::DoNotOptimize(text);
	}
}

BENCHMARK(Sort)->RangeMultiplier(4)->Range(16, 4096);
BENCHMARK(Tree)->RangeMultiplier(4)->Range(16, 4096);
BENCHMARK(Hash)->RangeMultiplier(4)->Range(16, 4096);
BENCHMARK(Print)->RangeMultiplier(4)->Range(16, 4096);
BENCHMARK_MAIN();
