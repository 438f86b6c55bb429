/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Transforms of the crypto API. A module has a REF for each, and can write none.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

enum {
	KISOLATE_REF_crypto_skcipher = KISOLATE_BIO_REFS + 8,
	KISOLATE_REF_crypto_aead,
	KISOLATE_REF_crypto_shash,
	KISOLATE_REF_crypto_ahash,
	KISOLATE_REF_key,
	KISOLATE_REF_ida,

	KISOLATE_REF_kthread = KISOLATE_BIO_HELD_REFS + 8,
	KISOLATE_REF_percpu_counter,
};

/* Whoever allocates one may sleep. */
#define give_transform(type)	after(if (!IS_ERR(ret)) insist(give_ref(type, ret)))

IMPORT(crypto_alloc_skcipher, (const char *, name, u32, type, u32, mask),
       give_transform(crypto_skcipher));
IMPORT(crypto_alloc_aead, (const char *, name, u32, type, u32, mask),
       give_transform(crypto_aead));
IMPORT(crypto_alloc_ahash, (const char *, name, u32, type, u32, mask),
       give_transform(crypto_ahash));

/* The module can write a hash's state. In these, no state leads to a write outside of it. */
static __always_inline const char *harmless_hash(const char *name)
{
	if (!strcmp(name, "md5"))
		return "md5";
	return !strcmp(name, "crc32") ? "crc32" : NULL;
}

IMPORT(crypto_alloc_shash, (const char *, name, u32, type, u32, mask),
       before(name = harmless_hash(name);
	      if (!name) answer(ERR_PTR(-ENOENT)))
       give_transform(crypto_shash));

#define try_take_transform(type, object, base_part) \
	((base_part) == &((struct type *)(object))->base && try_take_ref(type, object))

IMPORT(crypto_destroy_tfm, (void *, object, struct crypto_tfm *, base),
       before(require(IS_ERR_OR_NULL(object) ||
		      try_take_transform(crypto_skcipher, object, base) ||
		      try_take_transform(crypto_aead, object, base) ||
		      try_take_transform(crypto_shash, object, base) ||
		      try_take_transform(crypto_ahash, object, base),
		      object, "it is no transform of the principal's")));

IMPORT(crypto_skcipher_setkey,
       (struct crypto_skcipher *, cipher, const u8 *, key, unsigned int, size),
       before(check_ref(crypto_skcipher, cipher)));
IMPORT(crypto_aead_setkey, (struct crypto_aead *, cipher, const u8 *, key, unsigned int, size),
       before(check_ref(crypto_aead, cipher)));
IMPORT(crypto_aead_setauthsize, (struct crypto_aead *, cipher, unsigned int, size),
       before(check_ref(crypto_aead, cipher)));

IMPORT(__crypto_xor, (u8 *, to, const u8 *, one, const u8 *, other, unsigned int, size),
       before(check_write(to, size)));

/* On the caller's stack, no other thread can change it after the check. */
static __always_inline bool check_hash(struct shash_desc *hash)
{
	if (!require(object_is_on_stack(hash), hash, "a hash's state is on the stack") ||
	    !check_ref(crypto_shash, hash->tfm))
		return false;
	check_write(hash, sizeof(*hash) + crypto_shash_descsize(hash->tfm));
	return true;
}

CALL_OUT(shash_alg, init, (struct shash_desc *, hash),
	 before(check_callee(check_hash(hash) && callee == crypto_shash_alg(hash->tfm)->init)));
IMPORT(crypto_shash_update, (struct shash_desc *, hash, const u8 *, data, unsigned int, size),
       before(check_hash(hash)));
IMPORT(crypto_shash_export, (struct shash_desc *, hash, void *, to),
       before(if (check_hash(hash)) check_write(to, crypto_shash_statesize(hash->tfm))));
IMPORT(crypto_shash_digest,
       (struct shash_desc *, hash, const u8 *, data, unsigned int, size, u8 *, to),
       before(if (check_hash(hash)) check_write(to, crypto_shash_digestsize(hash->tfm))));

#ifdef CONFIG_BLOCK
#include "cipher.h"
#endif

#ifdef CONFIG_KEYS
#include "keys.h"
#endif

#include "counters.h"
#include "kthread.h"
