-- What the tables' rules call. Functions keep the search path that they were made with.

CREATE TABLE IF NOT EXISTS earmark_people (login text PRIMARY KEY, supervisor boolean NOT NULL);

-- Cascades and the functions marked SECURITY DEFINER also run as the owner.
CREATE OR REPLACE FUNCTION earmark_owns() RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'earmark_people'::regclass
$$;

CREATE OR REPLACE FUNCTION earmark_supervises() RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT EXISTS (SELECT FROM earmark_people WHERE login = session_user AND supervisor)
$$;

CREATE OR REPLACE FUNCTION earmark_trainee() RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT EXISTS (SELECT FROM staff WHERE name = session_user AND trainee)
$$;

CREATE OR REPLACE FUNCTION earmark_held(dictation integer) RETURNS boolean LANGUAGE sql SET search_path FROM CURRENT AS $$
    SELECT EXISTS (SELECT FROM referrals WHERE dictation_id = dictation AND kind = 'hold' AND returned_at IS NULL)
$$;

-- For a report that a trainee stores without Earmark, which makes its own hold.
CREATE OR REPLACE FUNCTION earmark_hold() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF earmark_trainee() AND NOT earmark_held(NEW.dictation_id) THEN
        INSERT INTO referrals (dictation_id, kind, author, sent_at, question, comment, seen, sent_text, returned_text)
        VALUES (NEW.dictation_id, 'hold', session_user, localtimestamp, '', '', false, '', '');
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER earmark_hold AFTER INSERT OR UPDATE OF text ON reports
FOR EACH ROW WHEN (NEW.dictation_id IS NOT NULL) EXECUTE FUNCTION earmark_hold();

CREATE OR REPLACE FUNCTION earmark_refuse(reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = reason, ERRCODE = 'EM001';
END $$;

-- The server cannot tell a true split from a made-up one, so it keeps whatever a split removes.
CREATE OR REPLACE FUNCTION earmark_splitting(dictation integer, removed text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM originals WHERE dictation_id = dictation AND second_id IS NULL) THEN
        INSERT INTO originals (dictation_id, audio_id, texts)
        SELECT id, audio_id, '[]' FROM dictations WHERE id = dictation;
    END IF;
    UPDATE originals SET texts = CASE
        WHEN removed IS NULL OR texts::jsonb ? removed THEN texts
        ELSE (texts::jsonb || to_jsonb(removed))::json
    END WHERE dictation_id = dictation AND second_id IS NULL;
    RETURN FOUND;
END $$;

-- For what is done to the tables without Earmark, which makes its own entries.
CREATE OR REPLACE FUNCTION earmark_record(done text, dictation integer) RETURNS void
LANGUAGE sql SET search_path FROM CURRENT AS $$
    INSERT INTO log (at, author, action, dictation_id, detail)
    SELECT now() AT TIME ZONE 'UTC', session_user, done, dictation, ''
    WHERE NOT EXISTS (
        SELECT FROM log WHERE dictation_id = dictation AND action = done AND xmin = pg_current_xact_id()::xid
    )
$$;

CREATE OR REPLACE FUNCTION earmark_check_split() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    second integer := (
        SELECT id FROM dictations WHERE id > NEW.dictation_id AND xmin = pg_current_xact_id()::xid
        ORDER BY id DESC LIMIT 1
    );
BEGIN
    IF second IS NULL OR (SELECT audio_id FROM dictations WHERE id = NEW.dictation_id) = NEW.audio_id THEN
        PERFORM earmark_refuse('Only a supervisor can delete the recording, versions or report of a dictation.');
    END IF;
    UPDATE originals SET second_id = second WHERE id = NEW.id;
    PERFORM earmark_record('split', NEW.dictation_id);
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER earmark_split AFTER INSERT ON originals INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.second_id IS NULL) EXECUTE FUNCTION earmark_check_split();

CREATE OR REPLACE FUNCTION earmark_check_current() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM dictations WHERE id = OLD.dictation_id AND version_id = OLD.id) THEN
        PERFORM earmark_refuse('The current text of a dictation can only be replaced.');
    END IF;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER earmark_current AFTER DELETE ON versions INITIALLY DEFERRED
FOR EACH ROW WHEN (NOT earmark_owns()) EXECUTE FUNCTION earmark_check_current();

CREATE OR REPLACE FUNCTION earmark_record_deletion() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM earmark_record('deleted', OLD.id);
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER earmark_deletion AFTER DELETE ON dictations INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION earmark_record_deletion();

CREATE OR REPLACE FUNCTION earmark_stamp() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    NEW.at := now() AT TIME ZONE 'UTC';
    IF NEW.id IS DISTINCT FROM currval(pg_get_serial_sequence('log', 'id')) THEN
        PERFORM earmark_refuse('The server numbers the entries of the log.');
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER earmark_stamp BEFORE INSERT ON log
FOR EACH ROW WHEN (NOT earmark_owns()) EXECUTE FUNCTION earmark_stamp();

-- A legal hold binds supervisors and the owner too.
CREATE OR REPLACE FUNCTION earmark_keep_held() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    held integer;
BEGIN
    IF TG_TABLE_NAME = 'dictations' THEN
        held := OLD.id;
    ELSIF TG_TABLE_NAME = 'blob_parts' THEN
        held := (SELECT id FROM dictations WHERE audio_id = OLD.blob_id AND legal_hold);
    ELSE
        held := (SELECT id FROM dictations WHERE id = OLD.dictation_id AND legal_hold);
    END IF;
    IF held IS NOT NULL THEN
        PERFORM earmark_refuse(format('Job %s is on legal hold, so it cannot be deleted or split.', held));
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END $$;

CREATE TRIGGER earmark_held BEFORE DELETE OR UPDATE OF audio_id, audio_removed_on ON dictations
FOR EACH ROW WHEN (OLD.legal_hold) EXECUTE FUNCTION earmark_keep_held();
CREATE TRIGGER earmark_held BEFORE DELETE ON versions
FOR EACH ROW WHEN (OLD.kind = 'saved') EXECUTE FUNCTION earmark_keep_held();
CREATE TRIGGER earmark_held BEFORE DELETE ON reports FOR EACH ROW EXECUTE FUNCTION earmark_keep_held();
CREATE TRIGGER earmark_held BEFORE DELETE ON blob_parts FOR EACH ROW EXECUTE FUNCTION earmark_keep_held();

-- Released audio would be swept away. A split releases it too, so this is no refusal.
CREATE OR REPLACE FUNCTION earmark_keep_blob() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF earmark_holds(OLD.id) THEN
        NEW.loose_since := NULL;
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER earmark_keep BEFORE UPDATE ON blobs
FOR EACH ROW WHEN (NOT earmark_owns() AND NOT earmark_supervises()) EXECUTE FUNCTION earmark_keep_blob();
