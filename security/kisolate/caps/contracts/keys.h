/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keys from the caller's keyrings. A module may lock one, and write nothing of it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

DATA(key_type_user, key_type_logon, key_type_encrypted, key_type_trusted);

static __always_inline bool is_type_of_secrets(const struct key_type *type)
{
	return type == &key_type_user || type == &key_type_logon ||
	       (IS_ENABLED(CONFIG_ENCRYPTED_KEYS) && type == &key_type_encrypted) ||
	       (IS_ENABLED(CONFIG_TRUSTED_KEYS) && type == &key_type_trusted);
}

IMPORT(request_key_tag,
       (struct key_type *, type, const char *, description, struct key_tag *, domain,
	const char *, callout),
       before(require(is_type_of_secrets(type) && !domain && !callout, type,
		      "only a secret that is there already may be asked for"))
       after(if (!IS_ERR(ret)) insist(give_ref(key, ret) && give_ref(rw_semaphore, &ret->sem))));

/* Another principal may have asked for the same key, and keeps its REFs. */
IMPORT(key_put, (struct key *, key),
       before(if (key && check_ref(key, key)) {
		      drop_ref(key, key);
		      drop_ref(rw_semaphore, &key->sem);
	      }));
