package paypal

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"

	"lapse/internal/payment"
)

type event struct {
	Type     string `json:"event_type"`
	Resource struct {
		ID       string
		OrderID  string `json:"order_id"`
		Links    []link
		Disputed []struct {
			CaptureID string `json:"seller_transaction_id"`
		} `json:"disputed_transactions"`
		More struct {
			Related struct {
				OrderID string `json:"order_id"`
			} `json:"related_ids"`
		} `json:"supplementary_data"`
	}
}

// ReadNotice takes nothing from a notice but the trade to ask about. Checking its signature would take a call too, and prove less.
func (provider) ReadNotice(_ http.Header, body []byte) (payment.Notice, error) {
	var e event
	if json.Unmarshal(body, &e) != nil || e.Type == "" {
		return payment.Notice{}, errors.New("it is not an event")
	}
	notice, resource := payment.Notice{IsHint: true}, e.Resource
	switch c := &notice.Report.Charge; {
	case strings.HasPrefix(e.Type, "CHECKOUT."):
		c.Reference = cmp.Or(resource.OrderID, resource.ID)
	case strings.HasPrefix(e.Type, "CUSTOMER.DISPUTE.") && len(resource.Disputed) > 0:
		c.PaymentID, c.Reference, notice.AboutRefund = resource.Disputed[0].CaptureID, resource.Disputed[0].CaptureID, true
	case strings.HasPrefix(e.Type, "PAYMENT.CAPTURE."), strings.HasPrefix(e.Type, "PAYMENT.REFUND."):
		c.PaymentID = resource.ID
		for _, l := range resource.Links { // A refund names only its capture.
			if l.Rel == "up" && strings.Contains(l.Href, "/captures/") {
				c.PaymentID = path.Base(l.Href)
			}
		}
		c.Reference = cmp.Or(resource.More.Related.OrderID, c.PaymentID)
		notice.AboutRefund = strings.Contains(e.Type, "REFUND") || strings.HasSuffix(e.Type, "REVERSED")
	}
	return notice, nil
}

func (provider) Answer(_ bool, cause string) payment.Reply {
	return payment.Reply{ContentType: "text/plain", Body: cause}
}
