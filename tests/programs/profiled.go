// Writes a CPU profile and a heap profile of itself, to the two files that it is given.
package main

import (
	"encoding/json"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"syscall"
)

var kept [][]byte

func serve(round int) {
	numbers := make([]int, 20000)
	for i := range numbers {
		numbers[i] = (i + round) * 7919 % 10007
	}
	sort.Slice(numbers, func(i, j int) bool { return numbers[i] < numbers[j] })
	text, _ := json.Marshal(numbers)
	kept = append(kept, text)
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()) / 1e9
}

func main() {
	cpu, _ := os.Create(os.Args[1])
	pprof.StartCPUProfile(cpu)
	for round := 0; round < 100 || cpuSeconds() < 0.4; round++ {
		serve(round)
	}
	pprof.StopCPUProfile()
	runtime.GC()
	heap, _ := os.Create(os.Args[2])
	pprof.WriteHeapProfile(heap)
}
