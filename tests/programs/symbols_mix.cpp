// Spends its time in templates, in the C and C++ libraries, in the vdso and in the kernel.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <sstream>
#include <string>
#include <unistd.h>
#include <vector>

namespace shop
{
template <typename Key> __attribute__((noinline)) std::size_t count(const std::vector<Key> &keys)
{
	std::map<Key, int> seen;

	for (const Key &key : keys)
		seen[key]++;
	return seen.size();
}
} // namespace shop

int main()
{
	std::size_t total = 0;

	for (int round = 0; round < 60; round++) {
		std::vector<std::string> words;
		std::vector<long> numbers;

		for (long i = 0; i < 2000; i++) {
			std::ostringstream text;
			timespec now{};

			clock_gettime(CLOCK_MONOTONIC, &now);
			text << "a word that needs the heap " << i * 7919 % 1000 << getppid();
			words.push_back(text.str());
			numbers.push_back(now.tv_nsec % 997);
		}
		std::sort(words.begin(), words.end());
		total += shop::count(words) + shop::count(numbers);
	}
	return total ? EXIT_SUCCESS : EXIT_FAILURE;
}
