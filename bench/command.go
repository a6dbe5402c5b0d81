package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"tsmpi/simd"
)

var (
	binary = flag.String("tsmpi", "./tsmpi", "the program to time")
	python = flag.String("python", "python3", "an interpreter that has JAX")
)

// turns is how often each program is run; the median counts.
const turns = 3

// onOneCore runs a command on the last core that we may use, and returns its
// output and its peak resident memory in MiB. GNU time measures that, because a
// child of this process would inherit its high-water mark.
func onOneCore(command ...string) (output []byte, mebibytes float64, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(os.Getpid(), &allowed); err != nil {
		return nil, 0, err
	}
	core := 0
	for left := allowed.Count(); left > 1 || !allowed.IsSet(core); core++ {
		if allowed.IsSet(core) {
			left--
		}
	}
	var messages bytes.Buffer
	cmd := exec.Command("taskset", append([]string{"-c", strconv.Itoa(core), "time", "-f", "%M"}, command...)...)
	cmd.Stderr = &messages
	if output, err = cmd.Output(); err != nil {
		return nil, 0, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &messages)
	}
	kibibytes, err := lastNumber(messages.Bytes())
	return output, kibibytes / 1024, err
}

func lastNumber(text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	return strconv.ParseFloat(string(text[bytes.LastIndexByte(text, '\n')+1:]), 64)
}

// workload is a job of the jobs folder at a dimension, with the rank of each stage.
type workload struct {
	job   string
	dim   int
	ranks []int
}

func (w workload) String() string {
	ranks := strings.ReplaceAll(strings.Trim(fmt.Sprint(w.ranks), "[]"), " ", " + ")
	return fmt.Sprintf("`%s`, d = %d, rank %s", w.job, w.dim, ranks)
}

// timing is the output of `tsmpi bench --json`, and that run's memory.
type timing struct {
	Peak   float64 `json:"peak_gflops"`
	Stages []struct {
		Flops   float64 `json:"flops_per_update"`
		Seconds float64 `json:"seconds_per_update"`
		Gflops  float64 `json:"gflops"`
	}
	mebibytes float64
}

// command returns the command line of `tsmpi bench`.
func (w workload) command(set simd.ISA) []string {
	var stages []string
	for _, rank := range w.ranks {
		stages = append(stages, fmt.Sprintf("{rank=%d,steps=1000}", rank))
	}
	return []string{*binary, "bench", "jobs/" + w.job + ".toml", "--threads=1", "--isa=" + set.String(),
		"--set=solver.method=adam", fmt.Sprintf("--set=domain.dim=%d", w.dim), "--set=solver.stages=[" + strings.Join(stages, ",") + "]"}
}

func (w workload) time(set simd.ISA) (t timing, err error) {
	output, mebibytes, err := onOneCore(append(w.command(set), "--json")...)
	if err != nil {
		return t, err
	}
	t.mebibytes = mebibytes
	if err = json.Unmarshal(output, &t); err == nil && len(t.Stages) != len(w.ranks) {
		err = fmt.Errorf("%v: got %d stages", w, len(t.Stages))
	}
	return t, err
}

// transforms returns the share of an update spent in transforms, from the last
// two lines of the readable form: the header and a single stage.
func (w workload) transforms(set simd.ISA) (string, error) {
	output, _, err := onOneCore(w.command(set)...)
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(string(output), "transforms")
	header, row, _ := strings.Cut(rest, "\n")
	cells := strings.Fields(row)
	column := len(cells) - 1 - len(strings.Fields(header))
	if !found || column < 0 {
		return "", fmt.Errorf("no share of transforms in:\n%s", output)
	}
	return cells[column], nil
}

// timeJAX returns the seconds of an update of the same objective in JAX.
func (w workload) timeJAX(problem string) (float64, error) {
	output, _, err := onOneCore(*python, "bench/update_jax.py", problem, "--dim", strconv.Itoa(w.dim), "--rank", strconv.Itoa(w.ranks[0]))
	if err != nil {
		return 0, err
	}
	return lastNumber(output)
}
