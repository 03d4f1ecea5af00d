package wechat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/wechatpay-apiv3/wechatpay-go/services/payments"
	"github.com/wechatpay-apiv3/wechatpay-go/services/refunddomestic"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// refundNotice is what a notice about a refund has besides the ids of its trade.
type refundNotice struct {
	Reference string                `json:"out_refund_no"`
	Status    refunddomestic.Status `json:"refund_status"`
	Amount    struct{ Total, Refund int64 }
}

func (p *provider) ReadNotice(header http.Header, body []byte) (notice payment.Notice, err error) {
	var trade payments.Transaction
	envelope, err := p.notices.ParseNotifyRequest(context.Background(), &http.Request{Header: header, Body: io.NopCloser(bytes.NewReader(body))}, &trade)
	switch { // The SDK's errors quote the whole request.
	case err != nil && isProbe(header):
		return notice, payment.ErrProbe
	case err != nil && envelope == nil:
		return notice, errors.New("its signature fits neither public_key and public_key_id nor platform_certificates, or it is over 5 minutes old")
	case err != nil:
		return notice, errors.New("api_v3_key does not decrypt it")
	case envelope.EventType != "TRANSACTION.SUCCESS" && !strings.HasPrefix(envelope.EventType, "REFUND."):
		return notice, nil
	case value(trade.Mchid) != p.merchantID:
		return notice, errors.New("it is for another merchant_id")
	}
	reference := value(trade.OutTradeNo)
	notice = payment.Notice{OrderIDs: []string{reference}, AboutRefund: strings.HasPrefix(envelope.EventType, "REFUND.")}
	if !notice.AboutRefund {
		notice.Report, err = p.report(&trade)
		return notice, err
	}
	var refund refundNotice
	err = json.Unmarshal([]byte(envelope.Resource.Plaintext), &refund)
	named := order.RefundReport{State: refundStates[refund.Status], Reference: refund.Reference, Amount: refund.Amount.Refund}
	notice.Report = order.TradeReport{Said: envelope.EventType, Charge: order.Charge{Reference: reference}, Refunds: []order.RefundReport{named}}
	if c := &notice.Report.Charge; named.State == order.RefundDone {
		notice.Report.State, c.PaymentID, c.Amount, c.Currency, c.HasRefunds = order.StatePaid, value(trade.TransactionId), refund.Amount.Total, "CNY", true
	}
	return notice, err
}

func (p *provider) Answer(taken bool, cause string) payment.Reply {
	answer := struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}{"SUCCESS", cause}
	if !taken {
		answer.Code = "FAIL"
	}
	body, _ := json.Marshal(answer) // It has nothing that can fail to encode.
	return payment.Reply{ContentType: "application/json", Body: string(body)}
}
