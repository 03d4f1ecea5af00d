package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var plant = flag.Bool("plant", false, "compile each planted fault, and see the simulation catch it")

// plantedFaults are each one edit of the source. Most are faults that Lapse has had.
var plantedFaults = []struct {
	name, file, right, wrong string
	breaks                   promise
}{
	{"a total with a discount does not match", "order/payment_provider.go", "return c.Amount - c.Subtotal", "return 0", buyerServed},
	{"a paid trade that does not match lets its order time out", "order/hold.go", `return p.Flagged && p.Trade != ""`, "return false", buyerServed},
	{"a payment with no registered trade does not hold its order", "order/hold.go", "return HeldOnUnmatched", `return ""`, buyerServed},
	{"a provider that does not answer counts as unpaid", "order/trade_report.go", "case state == StateClosed, state == StateMissing", "case state == StateClosed, state == StateUnclear && !t.Captures, state == StateMissing", buyerServed},
	{"an old notice is trusted", "order/trade_notice.go", "return c.PaidAt != 0 &&", "return false &&", goodsPaidFor},
	{"accepting does not ask the provider", "order/resolve.go", "case !c.asked:", "case false:", goodsPaidFor},
	{"the old price stays payable", "order/patch.go", "d.startClosing(t, ClosingRepriced)", "_ = t", nothingPayable},
	{"an authorisation is never released", "order/trade_call.go", "return c.releases && !slices", "return false && !slices", nothingPayable},
	{"an approval is captured after the close", "order/capture.go", `return d.Order.Status == Pending && t.Closing == "" &&`, "return", nothingPayable},
	{"a debit that never ends holds its order for ever", "order/trade_report.go", "t.PastMaxHold = true", "t.PastMaxHold = false", holdsEnd},
	{"a closed order comes back without its stock", "order/reservation.go", "if !isTracked || more <= 0 {", "if !isTracked || more <= 0 || before.Exists() {", soldOnce},
	{"a refund is sent without a look for it", "payment/gateway.go", "found.State != order.RefundMissing || lookOnly {", "lookOnly {", refundedOnce},
	{"a pending refund leaves room for another", "order/refund.go", "max(rs.committed(p), p.AmountRefunded)", "p.AmountRefunded", refundedOnce},
	{"a refund that is undone stays in the ledger", "order/refund_heard.go", "d.lookAgain(r)", "_ = r", moneyAccounted},
}

// Without -plant, this only makes sure that each edit still fits the source.
func TestPlantedFaultsAreCaught(t *testing.T) {
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			file, _ := filepath.Abs("../../internal/" + fault.file)
			source, err := os.ReadFile(file)
			if err != nil || strings.Count(string(source), fault.right) != 1 {
				t.Fatalf("%s must have %q just once: %v", fault.file, fault.right, err)
			}
			if !*plant {
				return
			}
			faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			replacements, _ := json.Marshal(map[string]any{"Replace": map[string]string{file: faulty}})
			if os.WriteFile(faulty, []byte(strings.Replace(string(source), fault.right, fault.wrong, 1)), 0o600) != nil || os.WriteFile(overlay, replacements, 0o600) != nil {
				t.Fatal("cannot write the fault")
			}
			// A fault can break several promises, so the first world that fails does not end the run.
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestSimulation$", ".", "-go-on").CombinedOutput()
			caught := strings.Count(string(output), "broken: "+string(fault.breaks))
			if caught == 0 {
				t.Fatalf("want %q broken, got:\n%.1500s", fault.breaks, output)
			}
			t.Logf("caught in %d of %s", caught, regexp.MustCompile(`\d+ worlds`).Find(output))
		})
	}
}
