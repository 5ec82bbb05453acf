#include "cache/format/seal.h"

#include <fmt/ranges.h>
#include <sodium.h>
#include <unistd.h>

#include <system_error>

#include "cache/format/trust.h"

// Without sodium_init, whose lock a fork could leave held, the cipher runs in its portable form.
namespace hone::cache {
namespace {

constexpr std::size_t nonce_size = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t tag_size = crypto_aead_xchacha20poly1305_ietf_ABYTES;
constexpr std::size_t label_size = 8;

static_assert(crypto_auth_hmacsha256_BYTES == crypto_aead_xchacha20poly1305_ietf_KEYBYTES);

}  // namespace

Seal::Seal(std::string_view secret) : cipher_key_(hmac("hone seal 1 key", secret)) {
  const std::string code = hmac("hone seal 1 label", secret);
  label_ = fmt::format("{:02x}", fmt::join(bytes_of(code), bytes_of(code) + label_size, ""));
}

std::string Seal::close(const Digest& key, std::string_view bytes) const {
  std::string sealed(nonce_size + bytes.size() + tag_size, '\0');
  auto* nonce = reinterpret_cast<unsigned char*>(sealed.data());
  if (getentropy(nonce, nonce_size) != 0)
    throw std::system_error(errno, std::generic_category(), "getentropy");
  const std::string bound = encode(key);
  crypto_aead_xchacha20poly1305_ietf_encrypt(nonce + nonce_size, nullptr, bytes_of(bytes), bytes.size(),
                                             bytes_of(bound), bound.size(), nullptr, nonce,
                                             bytes_of(cipher_key_));
  return sealed;
}

std::optional<std::string> Seal::open(const Digest& key, std::string_view sealed) const {
  if (sealed.size() < nonce_size + tag_size) return std::nullopt;
  const std::string_view ciphertext = sealed.substr(nonce_size);
  std::string bytes(ciphertext.size() - tag_size, '\0');
  const std::string bound = encode(key);
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(
          reinterpret_cast<unsigned char*>(bytes.data()), nullptr, nullptr, bytes_of(ciphertext),
          ciphertext.size(), bytes_of(bound), bound.size(), bytes_of(sealed), bytes_of(cipher_key_)) != 0) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace hone::cache
