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

	"lapse/internal/order"
	"lapse/internal/payment"
)

func (p *provider) ReadNotice(header http.Header, body []byte) (notice payment.Notice, err error) {
	// A notice about a refund has the same ids and total as one about a trade.
	var trade payments.Transaction
	envelope, err := p.notices.ParseNotifyRequest(context.Background(), &http.Request{Header: header, Body: io.NopCloser(bytes.NewReader(body))}, &trade)
	switch { // The SDK's errors quote the whole request.
	case err != nil && envelope == nil:
		return notice, errors.New("its signature does not fit public_key and public_key_id, or it is over 5 minutes old")
	case err != nil:
		return notice, errors.New("api_v3_key does not decrypt it")
	case envelope.EventType != "TRANSACTION.SUCCESS" && !strings.HasPrefix(envelope.EventType, "REFUND."):
		return notice, nil
	case value(trade.Mchid) != p.merchantID:
		return notice, errors.New("it is for another merchant_id")
	}
	notice.Reference, notice.AboutRefund = value(trade.OutTradeNo), strings.HasPrefix(envelope.EventType, "REFUND.")
	if !notice.AboutRefund {
		notice.Report, err = p.report(&trade)
	} else if total := value(trade.Amount).Total; envelope.EventType == "REFUND.SUCCESS" && total != nil && trade.TransactionId != nil {
		notice.Report = order.TradeReport{
			State: order.StateRefunded, Said: envelope.EventType, Payment: order.Pay{PaymentID: *trade.TransactionId, Amount: total, Currency: "CNY"},
		}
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
