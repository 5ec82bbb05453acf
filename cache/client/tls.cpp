#include "cache/client/tls.h"

#include <arpa/inet.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <valkey/tls.h>
#include <valkey/valkey.h>

#include <algorithm>
#include <cstring>

namespace hone::cache::client {
namespace {

/// The first of OpenSSL's errors is the nearest to the cause.
std::string openssl_reason() {
  const unsigned long error = ERR_peek_error();
  const char* reason =
      ERR_SYSTEM_ERROR(error) ? std::strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
  return reason != nullptr ? reason : "an unknown error";
}

void check_file(int result, std::string_view option, const std::string& file, std::string_view content) {
  if (result == 1) return;
  throw Failure(RedisFault::lasting,
                fmt::format("cannot use {}: {}; the option {} in HONE_REMOTE must name a PEM file with {}",
                            file, openssl_reason(), option, content));
}

bool is_ip_address(const std::string& host) {
  in6_addr number{};
  return inet_pton(AF_INET, host.c_str(), &number) == 1 || inet_pton(AF_INET6, host.c_str(), &number) == 1;
}

bool is_made_out_to(X509* certificate, const std::string& name) {
  if (certificate == nullptr) return false;
  if (is_ip_address(name)) return X509_check_ip_asc(certificate, name.c_str(), 0) == 1;
  // The dot that makes a name absolute is not in certificates.
  return X509_check_host(certificate, name.c_str(), name.size() - (name.ends_with('.') ? 1 : 0),
                         X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) == 1;
}

Failure distrust(long verdict) {
  const bool is_untimely = verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID;
  return {RedisFault::lasting,
          fmt::format("its certificate is not trusted: {}; {}", X509_verify_cert_error_string(verdict),
                      is_untimely ? "renew it, or check this host's clock"
                                  : "name its authority with the option cacert=FILE in HONE_REMOTE")};
}

}  // namespace

Tls::Tls(const RedisAddress& address)
    : settings_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free),
      is_name_given_(!address.tls.server_name.empty()) {
  SSL_CTX* settings = settings_.get();
  if (settings == nullptr) throw Failure(RedisFault::lasting, "OpenSSL cannot start: " + openssl_reason());
  const TlsOptions& options = address.tls;
  if (is_name_given_) {
    names_ = {options.server_name};
  } else {
    for (const RedisNode& node : address.nodes) names_.push_back(node.host);
  }

  // The system's policy may ask for more.
  if (SSL_CTX_get_min_proto_version(settings) < TLS1_2_VERSION)
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
  SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_app_data(settings, this);
  SSL_CTX_set_info_callback(settings, note_alert);
  // OpenSSL would ask the terminal for a pass phrase.
  SSL_CTX_set_default_passwd_cb(settings, [](char*, int, int, void*) { return -1; });

  if (options.authorities.empty()) {
    SSL_CTX_set_default_verify_paths(settings);
  } else {
    check_file(SSL_CTX_load_verify_file(settings, options.authorities.c_str()), "cacert", options.authorities,
               "the authority's certificate");
    // An intermediate authority may be named without its root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(settings), X509_V_FLAG_PARTIAL_CHAIN);
  }
  if (options.certificate.empty()) return;
  check_file(SSL_CTX_use_certificate_chain_file(settings, options.certificate.c_str()), "cert",
             options.certificate, "the client certificate");
  const std::string& key = options.key.empty() ? options.certificate : options.key;
  const bool is_read = SSL_CTX_use_PrivateKey_file(settings, key.c_str(), SSL_FILETYPE_PEM) == 1;
  check_file(is_read ? SSL_CTX_check_private_key(settings) : 0, "key", key,
             "the client certificate's key, unencrypted");
}

// In TLS 1.3 a server judges the client's certificate only after the client's handshake has ended.
void Tls::note_alert(const SSL* session, int where, int alert) {
  if ((where & SSL_CB_READ_ALERT) != SSL_CB_READ_ALERT || alert >> 8 != SSL3_AL_FATAL) return;
  const int reason = alert & 0xff;
  static_cast<Tls*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(session)))->failure_ = Failure(
      RedisFault::lasting,
      fmt::format(
          "it refused the TLS connection: {}; if it asks for a client certificate, give one that it trusts "
          "with the options cert=FILE and key=FILE in HONE_REMOTE",
          reason == SSL_AD_CERTIFICATE_REQUIRED ? "certificate required"
                                                : SSL_alert_desc_string_long(alert)));
}

bool Tls::shake_hands(valkeyContext& context) {
  std::vector<std::string> names = names_;
  const std::string host = context.tcp.host;
  if (!is_name_given_) {
    std::erase(names, host);
    names.insert(names.begin(), host);
  }
  std::unique_ptr<SSL, void (*)(SSL*)> session(SSL_new(settings_.get()), SSL_free);
  if (!session) return false;
  if (const auto name = std::ranges::find_if_not(names, is_ip_address); name != names.end())
    SSL_set_tlsext_host_name(session.get(), name->c_str());

  if (valkeyInitiateTLS(&context, session.get()) != VALKEY_OK) {
    if (const long verdict = SSL_get_verify_result(session.get()); verdict != X509_V_OK) {
      failure_ = distrust(verdict);
    } else if (!failure_ && ERR_peek_error() == 0) {
      failure_ =
          library_failure(context.err, SSL_want_read(session.get()) ? std::strerror(errno) : context.errstr,
                          "; if it has no TLS, write redis://");
    } else if (!failure_) {
      failure_ = Failure(
          RedisFault::unreachable,
          fmt::format("the TLS handshake failed: {}; if it has no TLS, write redis://", openssl_reason()));
    }
    return false;
  }
  // The context owns the session from here on.
  X509* certificate = SSL_get0_peer_certificate(session.release());
  if (std::ranges::any_of(names, [&](const std::string& name) { return is_made_out_to(certificate, name); }))
    return true;
  failure_ =
      Failure(RedisFault::lasting,
              fmt::format("its certificate is not for {}; in HONE_REMOTE, write a host that the certificate "
                          "names, or give that name with the option sni=NAME",
                          fmt::join(names, " or ")));
  return false;
}

bool Tls::secure(valkeyContext& context) {
  if (context.err == 0 && !shake_hands(context)) context.err = VALKEY_ERR_IO;
  return context.err == 0;
}

}  // namespace hone::cache::client
