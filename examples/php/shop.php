<?php

// A shop that creates orders in Lapse, reports their payments, and verifies its webhooks.
// It needs PHP 8.1, and no library.
//
//     LAPSE_KEY=… WEBHOOK_SECRET=whsec_… php -S 127.0.0.1:9090 shop.php
//     curl 127.0.0.1:9090/checkout -d id=A-1001
//     curl 127.0.0.1:9090/paid -d id=A-1001 -d payment_id=pay-1
//
// Give Lapse http://127.0.0.1:9090/webhooks as its LAPSE_WEBHOOK_URL.

declare(strict_types=1);

const PRICE = 12900; // in minor units
const CURRENCY = 'CNY';

/**
 * Posts to Lapse, and returns the status of its answer. Both calls here are safe to repeat.
 *
 * @param array{amount: int, currency: string, id?: string, timeout?: string, payment_id?: string} $fields
 */
function callLapse(string $path, array $fields): int
{
    $request = stream_context_create(['http' => [
        'method' => 'POST',
        'header' => ['Content-Type: application/json', 'Authorization: Bearer ' . getenv('LAPSE_KEY')],
        'content' => json_encode($fields, JSON_THROW_ON_ERROR),
        'ignore_errors' => true,
        'follow_location' => 0,
        'timeout' => 15,
    ]]);
    for ($attempt = 1; $attempt <= 4; $attempt++) {
        $reply = @fopen((getenv('LAPSE_URL') ?: 'http://127.0.0.1:8080') . $path, 'r', false, $request);
        $status = $reply ? (int) explode(' ', stream_get_meta_data($reply)['wrapper_data'][0])[1] : 503;
        if ($status < 502) {
            break;
        }
        sleep(1);
    }
    if ($status >= 400) {
        error_log("Lapse answered $status: " . ($reply ? stream_get_contents($reply) : 'no connection'));
    }
    return $status;
}

function checkout(string $id): int
{
    return callLapse('/v1/orders', ['id' => $id, 'amount' => PRICE, 'currency' => CURRENCY, 'timeout' => '30m']);
}

/** A real shop calls this from its provider's verified callback, with the amount that was paid. */
function paid(string $id, string $paymentId): int
{
    $payment = ['payment_id' => $paymentId, 'amount' => PRICE, 'currency' => CURRENCY];
    $status = callLapse('/v1/orders/' . rawurlencode($id) . '/pay', $payment);
    // After a 409 the payment is stored and flagged, so the provider need not call again.
    return $status === 409 ? 200 : $status;
}

/** This is the Standard Webhooks scheme. It needs the raw body, not one that was parsed and encoded again. */
function isFromLapse(string $id, string $timestamp, string $signatures, string $body): bool
{
    $key = base64_decode(substr((string) getenv('WEBHOOK_SECRET'), strlen('whsec_')), true);
    if (!$key || abs(time() - (int) $timestamp) > 300) {
        return false;
    }
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$timestamp.$body", $key, true));
    foreach (explode(' ', $signatures) as $signature) {
        if (hash_equals($expected, $signature)) {
            return true;
        }
    }
    return false;
}

function webhook(): int
{
    $body = (string) file_get_contents('php://input');
    $header = fn (string $name): string => $_SERVER["HTTP_WEBHOOK_$name"] ?? '';
    if (!isFromLapse($header('ID'), $header('TIMESTAMP'), $header('SIGNATURE'), $body)) {
        return 401;
    }
    $event = json_decode($body, false, 512, JSON_THROW_ON_ERROR);
    if ($event->type !== 'test') {
        follow($event->data->order->id, $event->data->order->status, $event->data->order->version);
    }
    return 200;
}

/** Webhooks can repeat and overtake each other, so a real shop stores only a higher version. */
function follow(string $id, string $status, int $version): void
{
    error_log("Order $id is $status, at version $version");
}

$field = fn (string $name): string => (string) filter_input(INPUT_POST, $name);

http_response_code(match ($_SERVER['REQUEST_METHOD'] . ' ' . $_SERVER['REQUEST_URI']) {
    'POST /checkout' => checkout($field('id')),
    'POST /paid' => paid($field('id'), $field('payment_id')),
    'POST /webhooks' => webhook(),
    default => 404,
});
