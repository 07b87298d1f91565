// Package suite reads suite files: which optimizers meet on which tasks, with
// what tuning budget, and which claims the results are to test.
package suite
